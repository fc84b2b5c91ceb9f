#include <cmath>

#include "helpers/expectations.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

verdict verdict_on(measurement const& measured, std::vector<record> const& history,
                   policy const& limits = {}) {
  return judge(measured, sample_identity(), history, limits);
}

status status_of(double value, std::vector<record> const& history, policy const& limits = {}) {
  return verdict_on(measurement_of(value), history, limits).status;
}

policy minimum(double value) {
  return {.static_limits = {
              {.key = "min_tflops", .metric = "tflops", .is_minimum = true, .value = value}}};
}

TEST(judge, without_a_baseline_only_static_limits_apply) {
  EXPECT_EQ(status_of(45, {}, minimum(45)), status::calibration_needed);
  auto const slow = verdict_on(measurement_of(44.9), {}, minimum(45));
  EXPECT_EQ(slow.status, status::regression);
  EXPECT_THAT(slow.reason, mentions("44.9 TFLOPS", "min_tflops of 45"));
}

TEST(judge, passes_warns_and_fails_at_the_default_limits) {
  auto const history = history_of({100});
  EXPECT_THAT(verdict_on(measurement_of(90), history).warnings, IsEmpty());
  EXPECT_THAT(verdict_on(measurement_of(89), history).warnings,
              ElementsAre(mentions("11.0% worse")));
  EXPECT_EQ(status_of(80, history), status::pass);
  EXPECT_EQ(status_of(500, history), status::pass);
  auto const slow = verdict_on(measurement_of(79), history);
  EXPECT_EQ(slow.status, status::regression);
  EXPECT_THAT(slow.reason,
              mentions("is 79 TFLOPS", "baseline of 100", "limit 80", "baseline accept"));
}

TEST(judge, direction_belongs_to_the_metric) {
  metric const cost{.name = "tflops", .direction = better::lower};
  std::vector const history{
      edited(history_of({100}).at(0),
             {{"metrics", {{"tflops", {{"better", "lower"}, {"kind", "time"}}}}}})};
  EXPECT_EQ(verdict_on(measurement_of(50, cost), history).status, status::pass);
  EXPECT_EQ(verdict_on(measurement_of(121, cost), history).status, status::regression);
}

TEST(judge, a_result_cannot_declare_its_way_round_the_baseline) {
  auto const redeclared = [](auto const& change) {
    auto measured = measurement_of(75);
    change(measured.readings.at(0).spec);
    auto const judged = verdict_on(measured, history_of({100}));
    EXPECT_EQ(judged.status, status::recipe_mismatch) << judged.reason;
    EXPECT_TRUE(judged.may_be_intended());
    return judged.reason;
  };
  EXPECT_THAT(redeclared([](metric& spec) { spec.name = "rate"; }), mentions("no longer reported"));
  EXPECT_THAT(redeclared([](metric& spec) { spec.unit = "GFLOPS"; }), mentions("GFLOPS", "TFLOPS"));
  EXPECT_THAT(redeclared([](metric& spec) { spec.direction = better::lower; }),
              mentions("better when lower"));
  EXPECT_THAT(redeclared([](metric& spec) { spec.gated = false; }), mentions("no longer gated"));
  EXPECT_THAT(redeclared([](metric& spec) { spec.kind = metric_kind::storage; }),
              mentions("storage", "wider"));
}

TEST(judge, a_static_limit_fails_without_its_number) {
  auto other = measurement_of(1, {.name = "time_s", .unit = "s"});
  EXPECT_THAT(verdict_on(other, {}, minimum(45)).reason,
              mentions("tflops is missing", "min_tflops"));
  other.readings.push_back({.spec = {.name = "tflops", .gated = false, .per_watt_of = "time_s"}});
  EXPECT_EQ(verdict_on(other, {}, minimum(45)).status, status::infra_error);
  EXPECT_EQ(verdict_on(other, {}).status, status::calibration_needed);
}

TEST(judge, a_gated_metric_fails_without_its_sensor) {
  auto measured = measurement_of(1, {.name = "time_s", .unit = "s"});
  measured.readings.push_back({.spec = {.name = "energy_j", .energy_over = "time_s"},
                               .missing_reason = "the GPU has no power sensor"});
  auto const judged = verdict_on(measured, {});
  EXPECT_EQ(judged.status, status::infra_error);
  EXPECT_THAT(judged.reason, mentions("energy_j is missing", "no power sensor"));
}

TEST(judge, obeys_the_configs_limits) {
  auto const history = history_of({100});
  auto const with = [](regression_override given) {
    return policy{.overrides = {{"tflops", given}}};
  };
  EXPECT_EQ(status_of(95, history, with({.threshold_percent = 0.05})), status::pass);
  EXPECT_EQ(status_of(94.9, history, with({.threshold_percent = 0.05})), status::regression);
  EXPECT_EQ(status_of(70, history, with({.threshold_absolute = 30})), status::pass);
  EXPECT_EQ(status_of(1, history, with({.gated = false})), status::pass);
}

TEST(judge, a_written_limit_gates_a_metric_that_was_not) {
  auto informative = rate_metric();
  informative.gated = false;
  policy const limits{.overrides = {{"tflops", {.threshold_percent = 0.1}}}};
  EXPECT_EQ(verdict_on(measurement_of(50, informative), history_of({100}), limits).status,
            status::regression);
}

TEST(judge, the_baseline_is_the_median_of_the_last_five_eligible_of_the_work) {
  auto history = history_of({900, 900, 900, 100, 300, 110, 90, 105});
  history.push_back(run_of(900, 20));
  for (auto const* const field : {"variant_id", "recipe_fingerprint", "benchmark_version"}) {
    history.push_back(edited(history.front(), {{field, "2"}}));
  }
  history.push_back(edited(history.front(), {{"success", false}}));
  auto const judged = verdict_on(measurement_of(100), history);
  EXPECT_EQ(judged.comparisons.at(0).baseline, 105);
  EXPECT_EQ(judged.baseline_timestamps.size(), 5);
}

TEST(judge, a_baseline_of_zero_is_none) {
  auto const zero = edited(history_of({1}).at(0), {{"metrics", {{"tflops", {{"value", 0}}}}}});
  EXPECT_EQ(status_of(1, {zero}), status::calibration_needed);
}

TEST(judge, a_count_may_be_zero_and_may_not_rise_from_it) {
  metric const retries{.name = "tflops", .kind = metric_kind::count};
  auto const zero =
      edited(history_of({1}).at(0),
             {{"metrics", {{"tflops", {{"value", 0}, {"kind", "count"}, {"better", "lower"}}}}}});
  EXPECT_EQ(verdict_on(measurement_of(0, retries), {zero}).status, status::pass);
  EXPECT_EQ(verdict_on(measurement_of(3, retries), {zero}).status, status::regression);
}

TEST(judge, a_broken_number_passes_no_gate) {
  for (double const value : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    EXPECT_EQ(status_of(value, history_of({100})), status::infra_error) << value;
  }
  EXPECT_FALSE(make_reading(rate_metric(), {100, std::nan(""), 100}).value);
  EXPECT_EQ(verdict_on({}, history_of({100})).status, status::infra_error);
}

TEST(judge, a_wrong_output_fails_however_fast) {
  auto measured = measurement_of(1000);
  measured.check = {.passed = false, .detail = "row 3"};
  auto const judged = verdict_on(measured, history_of({100}));
  EXPECT_EQ(judged.status, status::wrong_output);
  EXPECT_THAT(judged.reason, mentions("row 3"));
}

TEST(judge, changed_work_needs_a_new_version) {
  auto const old = edited(history_of({100}).at(0),
                          {{"recipe_fingerprint", "r0"}, {"hardware_profile_id", "hw-2"}});
  EXPECT_EQ(status_of(1, {old}, minimum(45)), status::recipe_mismatch);
  EXPECT_EQ(status_of(100, {edited(old, {{"benchmark_version", 0}})}), status::calibration_needed);
  EXPECT_EQ(status_of(100, {edited(old, {{"baseline_eligible", false}})}),
            status::calibration_needed);
  EXPECT_EQ(status_of(100, {old, history_of({100}).at(0)}), status::pass);
}

}  // namespace
}  // namespace perflane::test
