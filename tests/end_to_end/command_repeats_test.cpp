// `ab` and `soak` with a `command` config.

#include "command_sandbox.hpp"

namespace perflane::test {
namespace {

class two_checkouts : public command_sandbox {
 protected:
  [[nodiscard]] command_result ab(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"ab", "--json", folder / "base", folder / "head"});
    return perflane(arguments);
  }
};

TEST_F(two_checkouts, each_runs_its_own_config_and_code) {
  add_script("a", reporting({{"x", "1"}, {"y", "1"}}), "{}", "base/perf");
  add_script("a", reporting({{"x", "1"}, {"y", "1.03"}, {"z", "1"}}), "{}", "head/perf");
  folder.write("head/CMakeLists.txt", "message(FATAL_ERROR built)");
  for (auto const& configs : {std::string{"perf"}, folder / "head/perf"}) {
    auto const result = ab({"--configs", configs});
    EXPECT_EQ(result.exit_code, 1) << result.errors;
    EXPECT_EQ(statuses_in(result),
              (variables{{"a/x", "PASS"}, {"a/y", "REGRESSION"}, {"a/z", "CALIBRATION_NEEDED"}}));
  }
  EXPECT_EQ(ab({"--configs", "perf", "--margin", "5%"}).exit_code, 0);
  EXPECT_THAT(stored_records(), IsEmpty());
}

TEST_F(two_checkouts, a_configured_build_is_brought_up_to_date) {
  settings["CMAKE_GENERATOR"] = CMAKE_GENERATOR;
  add_command("a", {{"command", {"sh", "build/a.sh", "{results}"}}});
  for (std::string const side : {"base", "head"}) {
    folder.write(side + "/a.sh", reporting({{"a", "1"}}));
    folder.write(side + "/CMakeLists.txt",
                 "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\n"
                 "configure_file(a.sh a.sh COPYONLY)\n");
    ASSERT_EQ(execute({"cmake", "-S", folder / side, "-B", folder / (side + "/build")}).exit_code,
              0);
  }
  folder.write("head/a.sh", reporting({{"a", "2"}}));
  EXPECT_EQ(statuses_in(ab({"--configs", folder / "configs"})), (variables{{"a", "REGRESSION"}}));
}

TEST_F(two_checkouts, a_config_from_elsewhere_starts_at_the_top_of_each) {
  add_script("a", "exit 1");
  folder.write("base/a.sh", reporting({{"a", "1"}}));
  folder.write("head/a.sh", reporting({{"a", "2"}}));
  EXPECT_EQ(statuses_in(ab({"--configs", folder / "configs"})), (variables{{"a", "REGRESSION"}}));
}

TEST_F(two_checkouts, a_config_that_would_run_one_folder_twice_is_refused) {
  add_command("a", {{"command", {"true"}}, {"folder", folder / "base"}});
  folder.write("base/.keep", "");
  folder.write("head/.keep", "");
  auto const result = ab({"--configs", folder / "configs"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.errors, HasSubstr("for both BASE and HEAD"));
}

TEST_F(two_checkouts, the_first_config_passes_but_a_crash_or_a_lost_result_does_not) {
  folder.write("base/configs/models/shape.json", "{}");
  add_script("a", reporting({{"x", "1"}}), "{}", "head/configs");
  EXPECT_EQ(statuses_in(ab({})), (variables{{"a/x", "CALIBRATION_NEEDED"}}));
  add_script("a", reporting({{"x", "1"}, {"y", "1"}}), "{}", "base/configs");
  EXPECT_EQ(statuses_in(ab({})), (variables{{"a/x", "PASS"}, {"a/y", "INFRA_ERROR"}}));
  add_script("a", "echo broken; exit 1", "{}", "head/configs");
  EXPECT_THAT(ab({}).output, mentions("INFRA_ERROR", "in HEAD", "broken"));
  folder.write("head/configs/a.json", "{");
  EXPECT_THAT(ab({}).errors, HasSubstr("head/configs/a.json"));
}

TEST_F(two_checkouts, a_crash_is_not_taken_for_other_work) {
  for (std::string const identity : {R"("recipe": {"size": 1},)",
                                     R"("workload_id": "w", "variant_id": "v",
                                        "benchmark_version": 1, "recipe_fingerprint": "f",)"}) {
    for (auto const& [broken, sound] : {std::pair{"base", "head"}, {"head", "base"}}) {
      add_script("a", "echo out of order; exit 1", "{}", fmt::format("{}/configs", broken));
      add_script("a", reporting({{"a", "1"}}, identity), "{}", fmt::format("{}/configs", sound));
      auto const result = ab({});
      EXPECT_EQ(statuses_in(result), (variables{{"a", "INFRA_ERROR"}})) << identity << broken;
      EXPECT_THAT(result.errors, mentions("out of order"));
    }
  }
}

using soaked_command = command_sandbox;

TEST_F(soaked_command, each_result_has_its_own_report) {
  add_script("a", "echo >> starts\n" + reporting({{"x", "1"}, {"y", "2"}}));
  auto const result = perflane({"soak", "--runs", "6", "--json"});
  EXPECT_EQ(statuses_in(result), (variables{{"a/x", "PASS"}, {"a/y", "PASS"}})) << result.errors;
  EXPECT_EQ(result.as_json().at(1)["metrics"]["time_s"]["value"], 2);
  EXPECT_EQ(text_of("configs/starts").size(), 6);
  EXPECT_EQ(stored_records().size(), 2);
}

TEST_F(soaked_command, a_crash_counts_against_every_result_even_in_the_first_run) {
  for (std::string const run : {"1", "3"}) {
    folder.write("configs/starts", "");
    add_script("a", "echo >> starts; [ $(wc -l < starts) != " + run + " ] || exit 7\n" +
                        reporting({{"x", "1"}, {"y", "2"}}));
    auto const result = perflane({"soak", "--runs", "6", "--json"});
    EXPECT_EQ(statuses_in(result), (variables{{"a/x", "INFRA_ERROR"}, {"a/y", "INFRA_ERROR"}}));
    EXPECT_THAT(result.as_json().at(1)["comparison_status_reason"].dump(),
                mentions("1 of 6", "status 7"));
    EXPECT_EQ(result.as_json().at(1)["metrics"]["time_s"]["value"], 2);
    EXPECT_THAT(result.errors, Not(HasSubstr("Recovered")));
  }
}

TEST_F(soaked_command, a_result_with_a_baseline_cannot_vanish_until_it_is_retired) {
  add_script("a", reporting({{"x", "1"}, {"y", "2"}}));
  calibrate();
  add_script("a", reporting({{"x", "1"}}));
  auto const result = perflane({"soak", "--runs", "3", "--json"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(statuses_in(result), (variables{{"a/x", "INFRA_ERROR"}}));
  EXPECT_THAT(result.errors, HasSubstr("no longer gives a/y"));
  ASSERT_EQ(perflane({"baseline", "retire", "^a/y$", "--reason", "gone"}).exit_code, 0);
  EXPECT_EQ(perflane({"soak", "--runs", "3"}).exit_code, 0);
}

TEST_F(soaked_command, wall_time_is_soaked_too) {
  add_command("a", {{"command", {"true"}}});
  auto const record = perflane({"soak", "--runs", "3", "--json"}).as_json().at(0);
  EXPECT_TRUE(record.contains("soak"));
  EXPECT_GT(record["metrics"]["time_s"]["value"], 0);
}

}  // namespace
}  // namespace perflane::test
