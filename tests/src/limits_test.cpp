// Limits that follow the history's noise, drift, and new cohorts.

#include "gate/cohort_change.hpp"
#include "gate/second_opinion.hpp"
#include "helpers/expectations.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

using testing::DoubleNear;

verdict verdict_at(double value, std::vector<record> const& history, policy const& limits = {},
                   std::string const& machine_id = "") {
  auto measured = measurement_of(value);
  measured.machine_id = machine_id;
  return judge(measured, sample_identity(), history, limits);
}

double limit_after(std::vector<double> const& values, policy const& limits = {},
                   std::string const& machine_id = "") {
  return verdict_at(100, history_of(values), limits, machine_id)
      .rules.at("tflops")
      .threshold_percent;
}

/// Values that go up and down by `swing` around 100.
std::vector<double> zigzag(std::size_t count, double swing) {
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = 100 + (i % 2 == 0 ? swing : -swing);
  }
  return values;
}

std::vector<record> seeded(std::vector<record> history, std::size_t count) {
  for (auto& past : std::span{history}.first(count)) {
    past = edited(past, {{"baseline_seed", true}});
  }
  return history;
}

TEST(limits, tighten_from_three_runs_on_and_below_five_percent_only_after_five_days) {
  EXPECT_EQ(limit_after(zigzag(2, 0)), 0.20);
  EXPECT_EQ(limit_after(zigzag(3, 0)), 0.05);
  EXPECT_EQ(limit_after({100, 100.1, 100, 97}), 0.05);  // One step does not widen it.
  EXPECT_EQ(limit_after(zigzag(5, 0)), 0.05);
  EXPECT_EQ(limit_after(zigzag(6, 0)), 0.015);
  EXPECT_THAT(verdict_at(100, history_of(zigzag(6, 0))).reason,
              mentions("could have caught is 1.5%"));
}

TEST(limits, count_a_seed_by_the_day_on_which_it_ran) {
  auto const limit_of_seeds = [](int days_apart) {
    auto history = history_of(zigzag(6, 0));
    for (int i = 0; i < 6; ++i) {
      history[i].seeded = {.source_timestamp = format_timestamp(day(i * days_apart))};
      history[i].time = day(days_apart == 0 ? i : 9);
    }
    return verdict_at(100, history).rules.at("tflops").threshold_percent;
  };
  EXPECT_EQ(limit_of_seeds(0), 0.05);
  EXPECT_EQ(limit_of_seeds(1), 0.015);
}

TEST(limits, follow_the_noise_between_days_however_well_a_days_runs_agree) {
  std::vector<double> values;
  for (double const level : zigzag(7, 1)) {
    values.insert(values.end(), 3, level);
  }
  auto history = history_of(values);
  for (std::size_t i = 0; i < history.size(); ++i) {
    history[i].time = day(static_cast<int>(i / 3));
  }
  EXPECT_THAT(verdict_at(100, history).rules.at("tflops").threshold_percent,
              DoubleNear(0.067, 0.002));
}

TEST(limits, are_not_widened_by_one_outlier) {
  auto values = zigzag(20, 0.1);
  values[12] = 70;
  EXPECT_EQ(limit_after(values), 0.015);
}

TEST(limits, outlast_an_accept_of_one_run) {
  auto history = history_of(zigzag(6, 0));
  auto& accepted = history.emplace_back(run_of(97, 7, history));
  accepted.accepted = {.batch_index = 1, .batch_size = 1};
  accepted.eligible = true;
  EXPECT_EQ(verdict_at(93, history).status, status::pass);
  EXPECT_EQ(verdict_at(92, history).status, status::regression);
}

TEST(limits, are_wider_for_a_noisy_or_a_short_history_up_to_the_default) {
  EXPECT_THAT(limit_after(zigzag(20, 1)), DoubleNear(3.5 * 0.01 * std::sqrt(2), 1e-6));
  EXPECT_GT(limit_after(zigzag(5, 1)), 1.5 * limit_after(zigzag(20, 1)));
  EXPECT_EQ(limit_after(zigzag(20, 10)), 0.20);
  EXPECT_THAT(verdict_at(110, history_of(zigzag(20, 10))).warnings,
              ElementsAre(mentions("false alarms")));
}

TEST(limits, stay_tight_after_a_speed_up) {
  std::vector<double> values(20, 100);
  std::fill_n(values.begin(), 10, 70);
  EXPECT_EQ(limit_after(values), 0.015);
}

TEST(limits, on_a_new_gpu_are_five_percent_or_what_the_spread_between_gpus_needs) {
  EXPECT_EQ(limit_after(zigzag(20, 0), {}, "GPU-new"), 0.05);
  auto history = history_of(zigzag(20, 1.5));
  for (std::size_t i = 0; i < history.size(); ++i) {
    history[i].measured.machine_id = i % 2 == 0 ? "GPU-fast" : "GPU-slow";
  }
  auto const limit_on = [&](char const* card) {
    return verdict_at(100, history, {}, card).rules.at("tflops").threshold_percent;
  };
  EXPECT_THAT(limit_on("GPU-new"), DoubleNear(0.015 + 3.5 * 0.03 / std::sqrt(2), 1e-6));
  EXPECT_EQ(limit_on("GPU-fast"), 0.015);
}

TEST(a_pair, is_spared_only_by_a_plain_pass_under_a_tight_limit_that_this_gpu_has_earned) {
  auto const quiet = history_of(zigzag(6, 0));
  EXPECT_FALSE(needs_a_pair(verdict_at(99.5, quiet), false));
  EXPECT_TRUE(needs_a_pair(verdict_at(99.5, quiet), true));
  EXPECT_TRUE(needs_a_pair(verdict_at(98.7, quiet), false)) << "It warns.";
  EXPECT_TRUE(needs_a_pair(verdict_at(105, quiet), false)) << "Its base may be faster still.";
  EXPECT_TRUE(needs_a_pair(verdict_at(100, quiet, {}, "GPU-new"), false));
  EXPECT_TRUE(needs_a_pair(verdict_at(100, history_of(zigzag(5, 0))), false));
  EXPECT_TRUE(needs_a_pair(verdict_at(100, history_of(zigzag(20, 1))), false));
  auto seen_once = quiet;
  seen_once.back().measured.machine_id = "GPU-new";
  EXPECT_TRUE(needs_a_pair(verdict_at(100, seen_once, {}, "GPU-new"), false));
  EXPECT_FALSE(needs_a_pair(
      verdict_at(50, quiet, {.static_limits = {{"min_tflops", "tflops", true, 60}}}), true));
}

TEST(a_scheduled_run, enters_no_baseline_if_it_warns_or_gains_more_than_a_check_backs) {
  auto const history = history_of(zigzag(6, 0));
  auto const run_at = [&](double value, std::optional<check_result> check) {
    auto measured = measurement_of(value);
    measured.check = std::move(check);
    return compose_record({sample_identity(), {.run_source = "scheduled_main"}, day(7), measured},
                          judge(measured, sample_identity(), history, {}));
  };
  EXPECT_TRUE(run_at(99, {}).eligible);
  EXPECT_FALSE(run_at(98.7, {}).eligible);
  EXPECT_TRUE(run_at(200, {}).eligible);
  EXPECT_THAT(run_at(200, {}).verdict.gains, ElementsAre(mentions("100.0% better")));
  EXPECT_THAT(run_at(200, {}).verdict.reason, mentions("lock a gain in", "baseline accept"));
  EXPECT_TRUE(run_at(201, {{true, "equal to the reference"}}).eligible);
  EXPECT_FALSE(run_at(201, {{true, exit_status_check}}).eligible);
  EXPECT_THAT(run_at(201, {}).verdict.warnings, ElementsAre(mentions("nothing checked")));
}

TEST(limits, allow_for_a_gpu_that_has_always_been_slower_than_the_others) {
  std::vector<double> values(20, 100);
  values.back() = 97;
  auto history = history_of(values);
  history.back() = edited(history.back(), {{"gpu_uuid", "GPU-slow"}});
  EXPECT_EQ(verdict_at(97, history, {}, "GPU-slow").status, status::pass);
  EXPECT_EQ(verdict_at(95, history, {}, "GPU-slow").status, status::regression);
  EXPECT_EQ(verdict_at(97, history).status, status::regression);
}

TEST(a_metric, in_another_unit_is_not_compared_as_a_bare_number) {
  auto metric = rate_metric();
  metric.unit = "GFLOPS";
  auto const judged =
      judge(measurement_of(50'000, metric), sample_identity(), history_of({100}), {});
  EXPECT_EQ(judged.status, status::recipe_mismatch);
  EXPECT_THAT(judged.reason, mentions("GFLOPS", "TFLOPS", "benchmark_version"));
}

TEST(a_metric, that_only_the_baseline_has_fails) {
  std::vector const history{
      edited(history_of({100}).at(0), {{"metrics", {{"dit_time_s", {{"value", 26}}}}}})};
  EXPECT_EQ(verdict_at(100, history).status, status::recipe_mismatch);
  EXPECT_THAT(verdict_at(100, history).reason, mentions("dit_time_s is no longer reported"));
  EXPECT_EQ(verdict_at(100, history, {.overrides = {{"dit_time_s", {.gated = false}}}}).status,
            status::pass);
}

TEST(limits, that_a_config_or_fastvideo_sets_do_not_move) {
  EXPECT_EQ(limit_after(zigzag(20, 0), {.overrides = {{"tflops", {.threshold_percent = 0.07}}}}),
            0.07);
  EXPECT_EQ(limit_after(zigzag(20, 5), {.overrides = {{"tflops", {.threshold_percent = 0.001}}}}),
            0.001);
  EXPECT_EQ(limit_after(zigzag(20, 0), {.source = threshold_source::fastvideo}), 0.05);
}

TEST(drift, small_losses_cannot_add_up_past_twice_the_limit) {
  auto history = seeded(history_of(zigzag(6, 0)), 6);
  double value = 100;
  verdict judged;
  do {
    value *= 0.997;  // The rolling median lags by three runs, so it sees 0.9%.
    judged = verdict_at(value, history);
    history.push_back(history_of({value}).at(0));
  } while (judged.status == status::pass && value > 90);
  EXPECT_EQ(judged.status, status::regression);
  EXPECT_THAT(value, DoubleNear(96.9, 0.2));
  EXPECT_THAT(judged.reason, mentions("added up", "seeded or accepted value of 100", "limit 97"));
}

TEST(drift, on_a_gpu_that_the_seeds_did_not_see_counts_from_its_first_run) {
  auto const judged_at = [](double value) {
    auto history = seeded(history_of(zigzag(5, 0)), 5);
    std::vector<double> later(21, value);
    later.front() = 95;
    for (auto const& past : history_of(later)) {
      history.push_back(edited(past, {{"gpu_uuid", "GPU-slow"}}));
    }
    return verdict_at(value, history, {}, "GPU-slow");
  };
  EXPECT_EQ(judged_at(95).status, status::pass);
  EXPECT_THAT(judged_at(91.5).reason, mentions("added up", "limit 92"));
}

TEST(drift, from_fewer_than_three_seeds_has_twice_the_default) {
  auto values = zigzag(21, 0);
  values[0] = 160;
  EXPECT_EQ(verdict_at(100, seeded(history_of(values), 1)).status, status::pass);
  values[0] = 170;
  EXPECT_EQ(verdict_at(100, seeded(history_of(values), 1)).status, status::regression);
}

TEST(a_new_cohort, is_judged_against_the_one_before_unless_the_engine_differs) {
  auto updated = sample_identity();
  updated.cohort.software_profile_id = "sw-2";
  auto const history = history_of({100});
  EXPECT_EQ(judge(measurement_of(80), updated, history, {}).status, status::pass);
  EXPECT_EQ(judge(measurement_of(79), updated, history, {}).status, status::regression);
  EXPECT_EQ(
      judge(measurement_of(100), updated, history, {.source = threshold_source::fastvideo}).status,
      status::calibration_needed);
}

TEST(a_new_cohort, is_set_beside_the_previous_one) {
  json const before{
      {"software_profile", {{"driver_branch", "580"}, {"libraries", {{"cudnn", "9.14"}}}}}};
  auto identity = sample_identity();
  identity.cohort.software_profile_id = "sw-2";
  identity.software_profile = {{"driver_branch", "590"}, {"libraries", {{"cudnn", "9.14"}}}};
  std::vector const history{edited(history_of({100}).at(0), before)};
  verdict judged;
  name_update(judged, identity, measurement_of(88), {history, identity.cohort});
  EXPECT_THAT(judged.reason, testing::AllOf(mentions("new software (driver_branch 580 to 590)",
                                                     "100 TFLOPS to 88 TFLOPS, 12.0% worse"),
                                            Not(HasSubstr("cudnn"))));
  EXPECT_EQ(judged.previous_software_profile_id, "sw-1");
  EXPECT_EQ(judged.previous_hardware_profile_id, "");
}

}  // namespace
}  // namespace perflane::test
