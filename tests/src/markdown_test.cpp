#include "report/markdown.hpp"

#include "helpers/expectations.hpp"
#include "record/record_json.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

std::string summary_of_runs(std::vector<record> const& results) {
  return markdown_summary(results, lane_table{fs::path{SHIPPED_CONFIGS} / "lanes.json"});
}

record named_run(std::string const& id, double value, std::vector<record> const& history) {
  return edited(run_of(value, 9, history), {{"model_id", id},
                                            {"lane", "h100"},
                                            {"engine", "perflane"},
                                            {"weights", "seeded"},
                                            {"commit_sha", "0123456789abcdef"}});
}

TEST(markdown, puts_failures_first_with_value_baseline_limit_and_reason) {
  auto const history = history_of({100});
  auto const text = summary_of_runs(
      {named_run("fine", 100, history), named_run("new", 100, {}), named_run("slow", 70, history)});
  EXPECT_THAT(text, testing::StartsWith(
                        "### Performance: 1 failed, 1 without a baseline, 1 passed\n\n"
                        "Measured at `0123456789ab`.\n\n"
                        "**Cause: a loss against the baseline** (`slow`, 30.00% worse)\n"
                        "- `slow` on h100: `tflops` is 70 TFLOPS against 100 TFLOPS, 30.00% worse; "
                        "the limit is 80 TFLOPS.\n"));
  EXPECT_THAT(text, mentions("| `slow` | h100 | perflane, weights seeded | `REGRESSION` | `tflops` "
                             "| **70 TFLOPS** | 100 TFLOPS | 80 TFLOPS | 30.00% worse |\n",
                             "- `slow` on h100: ", "`perflane baseline accept FILE"));
  EXPECT_LT(text.find("`slow`"), text.find("`new`"));
  EXPECT_LT(text.find("`new`"), text.find("#### Passed"));
}

record at_batch(std::string const& id, int batch, double rate, double memory_gb) {
  auto run = named_run(id + "-batch" + std::to_string(batch), 1, {});
  run.identity.recipe = {{"params", {{"batch", batch}}}};
  run.measured.readings = {
      make_reading({.name = "throughput", .unit = "images/min", .direction = better::higher},
                   {rate}),
      make_reading({.name = "peak_memory_gb", .unit = "GB", .kind = metric_kind::peak_memory},
                   {memory_gb})};
  return run;
}

TEST(markdown, takes_no_best_batch_from_a_wrong_output_an_older_version_or_other_hardware) {
  std::vector runs{at_batch("sdxl", 1, 60, 10), at_batch("sdxl", 4, 80, 12),
                   at_batch("sdxl", 8, 97, 1), at_batch("sdxl", 16, 98, 1),
                   at_batch("sdxl", 32, 99, 1)};
  runs[1].time += std::chrono::hours{1};
  runs[2].verdict.status = status::wrong_output;
  runs[3].identity.cohort.benchmark_version = "0";
  runs[4].identity.cohort.hardware_profile_id = "hw-2";
  EXPECT_THAT(summary_of_runs(runs),
              mentions("Best batch of sdxl: 4 for throughput (80 images/min), 4"));
}

TEST(markdown, names_the_best_batch_of_a_sweep) {
  auto const text = summary_of_runs({at_batch("sdxl", 1, 60, 10), at_batch("sdxl", 4, 80, 12),
                                     at_batch("sdxl", 16, 84, 20), at_batch("alone", 8, 99, 1)});
  EXPECT_THAT(
      text,
      mentions("Best batch of sdxl: 16 for throughput (84 images/min), 4 for throughput per GB "
               "(80 images/min in 12 GB)."));
  EXPECT_THAT(text, testing::Not(mentions("Best batch of alone")));
}

TEST(markdown, shows_fastvideos_own_records) {
  json const theirs{
      {"model_id", "wan"}, {"gpu_type", "NVIDIA L40S"}, {"latency", 30.5}, {"success", false}};
  EXPECT_THAT(
      summary_of_runs({parse_record(json_field{theirs})}),
      mentions("1 failed", "| `wan` | l40s | fastvideo | `REGRESSION` | `latency` | 30.5 s"));
}

TEST(markdown, fits_a_comment_and_leaves_out_passes_before_failures) {
  auto const history = history_of({100});
  std::vector<record> results(1000, named_run("fine", 100, history));
  results.push_back(named_run("slow", 70, history));
  auto const text = summary_of_runs(results);
  EXPECT_LE(text.size(), max_comment_bytes);
  EXPECT_THAT(text, mentions("1 failed, 1000 passed", "| `slow` |", "more did not fit"));
}

TEST(markdown, keeps_users_text_as_text) {
  constexpr auto cell = markdown_place::table_cell;
  EXPECT_EQ(markdown_code("a|b\n# c", cell), "`a\\|b # c`");
  EXPECT_EQ(markdown_code("`x` ``y"), "``` `x` ``y ```");
  EXPECT_EQ(markdown_words("3.5% worse (caf\u00e9): see `perflane run`."),
            "3.5% worse (caf\u00e9): see `perflane run`.");
  EXPECT_EQ(markdown_words("ask @team in #12, <img src=x> or [a](http://b) *now* www.c.example"),
            "ask `@team` in `#12,` `<img` `src=x>` or `[a](http://b)` `*now*` `www.c.example`");
  EXPECT_EQ(markdown_words("`a`<b> ` @c"), "`` `a`<b> `` `` ` `` `@c`");
  EXPECT_EQ(markdown_words("a | b", cell), "a `\\|` b");
}

TEST(markdown, one_record_of_any_size_leaves_room_for_the_others) {
  auto const history = history_of({100});
  auto huge = named_run("huge" + std::string(70'000, 'x'), 70, history);
  huge.verdict.reason = "It starts " + std::string(70'000, 'y') + " and ends.";
  huge.verdict.warnings.assign(3000, "a warning of some length");
  huge.measured.readings.resize(3000, huge.measured.readings.front());
  auto const text =
      summary_of_runs({huge, named_run("slow", 70, history), named_run("fine", 100, history)});
  EXPECT_THAT(text, mentions("| `hugex", "It starts y", "y and ends.", "and 2980 more |",
                             "and 2995 more warning", "| `slow` |", "| `fine` |"));
  EXPECT_THAT(text, Not(HasSubstr("did not fit")));
}

}  // namespace
}  // namespace perflane::test
