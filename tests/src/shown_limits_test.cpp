// Every output shows the baseline, the limit and the loss that the verdict's sentence gives.

#include <fmt/format.h>

#include "dashboard/series.hpp"
#include "formats/junit.hpp"
#include "helpers/expectations.hpp"
#include "report/markdown.hpp"
#include "report/results.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

/// A run against a limit of 10%, after a seed of 100 and five runs at `usual`.
record run_after(double usual, double value) {
  auto history = history_of({100, usual, usual, usual, usual, usual});
  history.front().seeded = promotion{.batch_index = 1, .batch_size = 1};
  return run_of(value, 9, history, {.overrides = {{"tflops", {.threshold_percent = 0.1}}}});
}

void expect_shown(record const& run, int baseline, int limit, std::string const& loss) {
  auto const base = fmt::format("{} TFLOPS", baseline);
  auto const bound = fmt::format("{} TFLOPS", limit);
  EXPECT_THAT(run.verdict.reason, mentions(fmt::format("of {} (limit {})", base, bound)));
  EXPECT_THAT(details_of(run),
              testing::ContainsRegex(fmt::format("{} +{} +{} worse", base, bound, loss)));
  EXPECT_THAT(markdown_summary({&run, 1}, lane_table{fs::path{SHIPPED_CONFIGS} / "lanes.json"}),
              mentions(fmt::format("| {} | {} | {} worse |", base, bound, loss)));
  EXPECT_THAT(junit_xml({&run, 1}, {}, false),
              mentions(fmt::format("baseline {}, limit {}", base, bound)));
  dashboard::series trend;
  dashboard::shared_texts texts;
  trend.add(summarize(run), texts);
  EXPECT_EQ(trend.to_json()["metrics"][0]["baselines"][0], baseline);
  EXPECT_EQ(trend.to_json()["metrics"][0]["limits"][0], limit);
}

TEST(shown_limits, a_step_past_both_limits_shows_the_baselines) {
  expect_shown(run_after(100, 50), 100, 90, "50.00%");
}

TEST(shown_limits, a_drift_shows_the_whole_loss_since_the_seed) {
  expect_shown(run_after(80, 79), 100, 80, "21.00%");
}

TEST(shown_limits, a_pass_shows_the_baselines_limit_though_the_drifts_is_nearer) {
  expect_shown(run_after(100, 99), 100, 90, "1.00%");
  EXPECT_EQ(metric_rows(run_after(85, 84)).at(0).limit, "76.5 TFLOPS");
}

}  // namespace
}  // namespace perflane::test
