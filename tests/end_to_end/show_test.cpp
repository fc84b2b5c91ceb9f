// `show`, and the verdict that ends a run.

#include "sandbox.hpp"
#include "support/text.hpp"

namespace perflane::test {
namespace {

class a_seeded_benchmark : public sandbox {
 protected:
  void SetUp() override {
    add_config("a");
    ASSERT_THAT(perflane({"calibrate"}), exits_with(0));
  }

  static std::string verdict_in(std::string const& text) {
    auto const lines = split(text, '\n');
    return lines.empty() ? "" : lines.back();
  }

  variables const slow{{"SCRIPTED_RATE", "70"}};
};

TEST_F(a_seeded_benchmark, ends_each_run_with_the_verdict) {
  EXPECT_EQ(verdict_in(perflane({"run"}).output), "Verdict: passed, with 1 within limits.");
  EXPECT_THAT(verdict_in(perflane({"run", "--json"}, slow).errors),
              mentions("Verdict: failed. Why: ", "(`a`, 30.00% worse)."));
  EXPECT_THAT(ctest({}, slow).output, mentions("\nVerdict: failed. Why: ", "30.00% worse)."));

  add_config("new");
  EXPECT_THAT(verdict_in(perflane({"run", "--require-baseline"}).output),
              mentions("failed. Why: a baseline is required"));
  EXPECT_THAT(ctest({}, {{"PERFLANE_REQUIRE_BASELINE", "1"}}).output,
              mentions("failed. Why: a baseline is required"));
  EXPECT_EQ(verdict_in(perflane({"run", "new"}, {{"PERF_RUN_SOURCE", "pr"}}).output),
            "Verdict: failed. Why: nothing was compared, so this run says nothing of speed.");
}

TEST_F(a_seeded_benchmark, does_not_pass_under_ctest_beside_a_broken_config) {
  folder.write("configs/broken.json", "{");
  EXPECT_THAT(ctest({"-j", "4"}).output, mentions("Passed: 1.", "Verdict: failed. Why: "));
}

TEST_F(a_seeded_benchmark, shows_its_history_and_where_its_baseline_moved) {
  ASSERT_THAT(perflane({"run"}, slow), exits_with(1));
  ASSERT_THAT(perflane({"baseline", "accept", "^a$", "--reason", "TEXT"}, slow), exits_with(0));
  ASSERT_THAT(perflane({"baseline", "withdraw", "^a$", "--reason", "a slip"}), exits_with(0));
  auto const text = perflane({"show", "a"}).output;
  EXPECT_THAT(text, mentions("a on cpu", "tflops, higher is better  █", "▁", "a slip"));
  for (auto const* const row : {"100 TFLOPS +- +seed of 3", "REGRESSION +70 TFLOPS +30.00% worse",
                                "70 TFLOPS .* accept of 3", "- +withdraw"}) {
    EXPECT_THAT(text, testing::ContainsRegex(row));
  }
  auto const runs = perflane({"show", "a", "--last=2", "--json"}).as_json().at(0).at("runs");
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0]["baseline_event"], "accept");
  EXPECT_NEAR(runs[0]["loss"].get<double>(), 0.3, 1e-9);
  EXPECT_EQ(perflane({"show", "a", "--metric=time_s", "--json"}).as_json().at(0)["unit"], "s");
  EXPECT_THAT(perflane({"show", "a", "--metric=none"}), exits_with(2));
  EXPECT_THAT(perflane({"show", "nothing"}).errors, mentions("no record", "nothing"));
}

TEST_F(a_seeded_benchmark, shows_where_its_version_changed_and_no_trend_across_that) {
  add_config("a", R"({"benchmark_version": 2})");
  ASSERT_THAT(perflane({"calibrate"}, slow), exits_with(0));
  ASSERT_THAT(perflane({"run"}, slow), exits_with(0));
  auto const lines = split(perflane({"show", "a", "--last=6"}).output, '\n');
  ASSERT_EQ(lines.size(), 8);
  EXPECT_THAT(lines[0], testing::EndsWith("higher is better  ▁▁▁▁▁"));
  EXPECT_THAT(lines[2], testing::ContainsRegex("100 TFLOPS +- +seed of 3"));
  EXPECT_THAT(lines[3], testing::ContainsRegex("70 TFLOPS +- +version 2"));
  EXPECT_THAT(lines[4], testing::Not(mentions("version 2")));
  auto const runs = perflane({"show", "a", "--json"}).as_json().at(0).at("runs");
  EXPECT_EQ(runs.front()["benchmark_version"], "1");
  EXPECT_EQ(runs.back()["benchmark_version"], "2");
}

TEST_F(a_seeded_benchmark, shows_a_commit_with_its_subject_as_text) {
  auto run = perflane({"run", "--json"}).as_json().at(0);
  run.update({{"model_id", "b"},
              {"commit_sha", "0123456789abcdef"},
              {"commit_dirty", true},
              {"commit_subject", "Round\n::error::\x1b[2J"}});
  folder.write("store/b.json", run.dump());
  EXPECT_THAT(perflane({"show", "^b$"}).output, mentions("01234567+dirty Round ::error::?[2J\n"));
}

}  // namespace
}  // namespace perflane::test
