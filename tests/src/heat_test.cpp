// The gb10 lane's shipped rules for heat and clocks, on the figures that owners report.

#include <cmath>

#include "gate/confirmation.hpp"
#include "gate/loosening.hpp"
#include "gate/machine_checks.hpp"
#include "gate/sampling.hpp"
#include "gate/second_opinion.hpp"
#include "gate/seeding.hpp"
#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "machine/lanes.hpp"
#include "runner/settling.hpp"
#include "soak_runs.hpp"
#include "telemetry/thermal_zones.hpp"

namespace perflane::test {
namespace {

constexpr double cool_mhz = 2470;
constexpr double warm_mhz = 2085;
constexpr double warm_speed = warm_mhz / cool_mhz;

policy spark_limits() {
  lane_table const lanes{fs::path{SHIPPED_CONFIGS} / "lanes.json"};
  return {.min_clock_mhz = lanes.min_clock_mhz("NVIDIA GB10"),
          .heat = lanes.heat_rules_of("NVIDIA GB10")};
}

metric const copy_rate{"gbps", "GB/s", better::higher, metric_kind::memory_bandwidth};
metric const token_rate{"tokens", "tokens/s", better::higher, metric_kind::model_latency};

/// A minute's run that began cool. `patch` changes its telemetry.
measurement spark_run(double value, double mhz, metric const& spec = rate_metric(),
                      std::string const& patch = "{}") {
  bool const is_warm = mhz < cool_mhz;
  json telemetry{{"sm_clock_mhz", {{"value", mhz}, {"max", cool_mhz}}},
                 {"utilization_percent", {{"value", 96}}},
                 {"temperature_c", {{"value", is_warm ? 85 : 55}, {"max", is_warm ? 88 : 58}}},
                 {"slowdown_temperature_c", {{"value", 86}}},
                 {"throttle_reasons",
                  {{"value", is_warm ? json::array({"software_thermal"}) : json::array()}}},
                 {"throttled_s", {{"value", is_warm ? 8 : 0}, {"span_s", 60}}},
                 {"canary_compute_s", {{"value", 0.001 * cool_mhz / mhz}}}};
  telemetry.merge_patch(json::parse(patch));
  auto measured = measurement_of(value, spec);
  measured.readings[0].share_of_peak = 0.7;
  measured.telemetry = telemetry_of(telemetry);
  return measured;
}

record spark_record(measurement const& measured, int on_day, std::vector<record> const& past = {}) {
  return edited(
      compose_record(
          {sample_identity(), {.run_source = "local"}, day(on_day), measured, spark_limits()},
          judge(measured, sample_identity(), past, spark_limits())),
      json::object());
}

/// The seeds of five runs of one day at a rate of 100, whose limit is 5%.
std::vector<record> calibrated_at(double mhz, metric const& spec = rate_metric()) {
  std::vector<record> runs;
  for (int i = 0; i < 5; ++i) {
    runs.push_back(spark_record(spark_run(100, mhz, spec), 0));
    runs.back().time += std::chrono::minutes{i};
  }
  return make_batches(runs, [](identity const&) { return history{}; }, {.time = day(1)}).front();
}

verdict after_cool(measurement const& measured, policy const& limits = spark_limits()) {
  return judge(measured, sample_identity(), calibrated_at(cool_mhz, measured.readings[0].spec),
               limits);
}

TEST(a_moving_clock, leaves_no_sample_known_to_pass) {
  auto const history = history_of({100, 100, 100});
  EXPECT_EQ(usual_for_verdict(history, sample_identity(), {}).ranges.size(), 1);
  EXPECT_TRUE(usual_for_verdict(history, sample_identity(), spark_limits()).ranges.empty());
}

TEST(a_warm_spark, is_fit_and_draws_no_warning_where_an_h100_would_be_unfit) {
  for (double const mhz : {warm_mhz, 2000.0, 2200.0}) {
    auto const measured = spark_run(100 * mhz / cool_mhz, mhz);
    auto const judged = after_cool(measured);
    EXPECT_EQ(judged.status, status::pass) << judged.reason;
    EXPECT_THAT(judged.warnings, IsEmpty());
    EXPECT_THAT(judged.reason, mentions("lower than the baseline's"));
    EXPECT_EQ(calibrated_at(mhz).size(), 5);
    EXPECT_EQ(after_cool(measured, {}).status, status::machine_degraded);
  }
}

TEST(a_warm_spark, excuses_no_slower_code) {
  for (auto const& measured :
       {spark_run(50 * warm_speed, warm_mhz), spark_run(85 * warm_speed, warm_mhz),
        spark_run(85, cool_mhz, rate_metric(), R"({"temperature_c": {"max": 88}})"),
        spark_run(85, warm_mhz, copy_rate), spark_run(50, warm_mhz, token_rate)}) {
    auto const judged = after_cool(measured);
    EXPECT_EQ(judged.status, status::regression) << judged.reason;
  }
}

TEST(a_warm_spark, leaves_open_what_may_or_may_not_follow_the_clock) {
  auto const slow = spark_run(85, warm_mhz, token_rate);
  auto const judged = after_cool(slow);
  EXPECT_EQ(judged.status, status::inconclusive);
  EXPECT_THAT(judged.reason, mentions("16% lower", "follows_clock", "--base"));
  EXPECT_EQ(after_cool(spark_run(100, warm_mhz, token_rate)).status, status::pass);

  auto thin = spark_run(85, warm_mhz);
  thin.readings[0].share_of_peak = 0.01;
  EXPECT_EQ(after_cool(thin).status, status::inconclusive) << "So thin a product waits for memory.";
  thin.readings[0].share_of_peak.reset();
  EXPECT_EQ(after_cool(thin).status, status::inconclusive);

  auto stated = spark_limits();
  stated.overrides["tokens"].follows_clock = false;
  EXPECT_EQ(after_cool(slow, stated).status, status::regression);
  EXPECT_THAT(looser_limits(stated, spark_limits()), ElementsAre(mentions("tokens", "clock")));
  stated.overrides["tokens"].follows_clock = true;
  EXPECT_EQ(after_cool(slow, stated).status, status::pass);
  EXPECT_THAT(looser_limits(spark_limits(), stated), ElementsAre(mentions("tokens", "clock")));

  auto const past = calibrated_at(cool_mhz, token_rate);
  auto const accepted = make_batches(std::vector{spark_record(slow, 2, past)},
                                     [&](identity const&) { return history{.records = past}; },
                                     {.change = baseline_change::accept, .time = day(3)});
  EXPECT_EQ(accepted.at(0).size(), 1);
}

TEST(a_lower_clock, is_no_excuse_after_an_update_or_under_any_healthy_cap) {
  auto updated = sample_identity();
  updated.cohort.software_profile_id = "sw-new";
  EXPECT_EQ(
      judge(spark_run(100 * warm_speed, warm_mhz), updated, calibrated_at(cool_mhz), spark_limits())
          .status,
      status::inconclusive);
  EXPECT_EQ(
      judge(spark_run(76, 1600), sample_identity(), calibrated_at(warm_mhz), spark_limits()).status,
      status::machine_degraded);
}

TEST(a_lower_clock, is_told_from_slower_code_by_a_pair) {
  auto const slow = spark_run(85, warm_mhz, token_rate);
  verdict by_pair{.status = status::regression};
  auto alarm = after_cool(slow);
  name_cause(alarm, by_pair, slow, "abc");
  EXPECT_EQ(alarm.status, status::regression);

  by_pair = {.status = status::pass,
             .comparisons = {{.metric = "tokens", .baseline = 85, .loss_interval = interval{}}}};
  alarm = after_cool(slow);
  name_cause(alarm, by_pair, slow, "abc");
  EXPECT_EQ(alarm.blame, blame::machine);
}

TEST(a_cool_spark, hides_no_loss_behind_a_warm_baseline) {
  auto const judged = [](metric const& spec) {
    return judge(spark_run(100, cool_mhz, spec), sample_identity(), calibrated_at(warm_mhz, spec),
                 spark_limits());
  };
  EXPECT_EQ(judged(rate_metric()).status, status::regression);
  EXPECT_THAT(judged(token_rate).warnings, ElementsAre(mentions("may hide a loss")));
  EXPECT_TRUE(judged(token_rate).is_doubtful);
  EXPECT_THAT(judged(copy_rate).warnings, IsEmpty());
}

TEST(a_sparks_history, keeps_a_tight_limit_over_cool_and_warm_runs_but_spares_no_warm_run_a_pair) {
  auto past = calibrated_at(cool_mhz);
  for (int night = 2; night < 17; ++night) {
    auto const mhz = night % 3 == 0 ? warm_mhz : cool_mhz;
    past.push_back(spark_record(spark_run(100 * mhz / cool_mhz, mhz), night));
    past.back().eligible = true;
  }
  auto const judged = [&](double value, double mhz) {
    return judge(spark_run(value, mhz), sample_identity(), past, spark_limits());
  };
  EXPECT_EQ(judged(97, cool_mhz).status, status::regression);
  EXPECT_EQ(judged(97 * warm_speed, warm_mhz).status, status::regression);
  EXPECT_TRUE(judged(100, cool_mhz).has_earned_limits);
  EXPECT_FALSE(judged(100 * warm_speed, warm_mhz).has_earned_limits);
}

TEST(a_sick_spark, is_told_by_its_median_clock_its_throttling_or_its_heat) {
  for (auto const& [patch, evidence] : std::map<std::string, std::string>{
           {R"({"sm_clock_mhz": {"value": 800}})", "was 800 MHz, and a healthy GPU"},
           {R"({"sm_clock_mhz": {"value": 1820}})", "1820 MHz, against 2470"},
           {R"({"throttled_s": {"value": 45}})", "75% of the time, against 0%"},
           {R"({"throttle_reasons": {"value": ["hardware_thermal"]}})", "hardware_thermal"},
           {R"({"temperature_c": {"max": 91}})", "GPU reached 91 C"},
           {R"({"soc_temperature_c": {"max": 101}})", "SoC reached 101 C"}}) {
    auto const judged = after_cool(spark_run(85, warm_mhz, rate_metric(), patch));
    EXPECT_EQ(judged.status, status::machine_degraded) << patch;
    EXPECT_THAT(judged.reason, mentions(evidence));
  }
  EXPECT_THAT([] { return calibrated_at(800); },
              testing::ThrowsMessage<input_error>(mentions("800 MHz")));
  auto const loading =
      spark_run(100, cool_mhz, rate_metric(),
                R"({"sm_clock_mhz": {"value": 208}, "utilization_percent": {"value": 0}})");
  EXPECT_THAT(after_cool(loading).machine_evidence, IsEmpty()) << "It idled, and is not stuck.";
}

TEST(the_load_test, passes_a_warm_spark_and_fails_a_sick_one) {
  auto const judged = [](std::string const& patch) {
    auto measured = spark_run(60, warm_mhz, rate_metric(), patch);
    measured.telemetry.value().machine_test = {.kind = machine_test_kind::load, .integrated = true};
    return judge(measured, sample_identity(), {}, spark_limits());
  };
  EXPECT_EQ(judged("{}").status, status::pass);
  EXPECT_THAT(judged("{}").warnings, IsEmpty());
  for (auto const* const patch :
       {R"({"sm_clock_mhz": {"value": 800}})", R"({"throttled_s": {"value": 45}})",
        R"({"throttle_reasons": {"value": ["power_brake"]}})",
        R"({"soc_temperature_c": {"max": 101}})"}) {
    EXPECT_EQ(judged(patch).status, status::machine_degraded) << patch;
  }
}

TEST(attempts_on_a_spark, are_each_held_to_their_own_clock) {
  auto const after = [](std::vector<measurement> const& attempts) {
    auto const judged =
        judge_attempts(attempts, sample_identity(),
                       calibrated_at(cool_mhz, attempts[0].readings[0].spec), spark_limits());
    return std::string{judged ? status_names[judged->result.status] : "again"};
  };
  EXPECT_EQ(after({spark_run(85, cool_mhz), spark_run(85 * warm_speed, warm_mhz)}), "REGRESSION");
  auto const good = spark_run(100, cool_mhz);
  EXPECT_EQ(after({spark_run(50, cool_mhz), spark_run(100 * warm_speed, warm_mhz), good, good}),
            "PASS");

  auto const open = spark_run(85, warm_mhz, token_rate);
  auto const slow = spark_run(85, cool_mhz, token_rate);
  EXPECT_EQ(after({open}), "again");
  EXPECT_EQ(after({open, open}), "INCONCLUSIVE");
  EXPECT_EQ(after({open, spark_run(100, cool_mhz, token_rate)}), "PASS");
  EXPECT_EQ(after({open, slow, slow}), "REGRESSION");
}

TEST(seeds_of_a_warming_spark, agree_if_they_do_at_one_clock) {
  auto const warm = spark_record(spark_run(100 * warm_speed, warm_mhz), 1);
  EXPECT_FALSE(disagreement(std::vector{spark_record(spark_run(100, cool_mhz), 0), warm, warm}));
  EXPECT_TRUE(disagreement(std::vector{spark_record(spark_run(100, warm_mhz), 0), warm, warm}));
}

/// Owners' curve: from 2470 MHz to within 1% of 2085 in four minutes.
double warming_mhz(double t_s) { return warm_mhz + (cool_mhz - warm_mhz) * std::exp(-t_s / 70); }

TEST(a_soak_of_a_spark, forgives_only_the_loss_that_a_healthy_clock_explains) {
  auto const status_with = [](double extra_loss, double last_mhz, policy const& limits) {
    auto runs = soak_maker{1}.steady(40);
    for (auto& made : runs) {
      auto const warmth = (cool_mhz - warming_mhz(made.t_s - 20)) / (cool_mhz - warm_mhz);
      made.sm_clock_mhz = cool_mhz - warmth * (cool_mhz - last_mhz);
      soak_maker::slow_down(made,
                            cool_mhz / made.sm_clock_mhz.value() * (1 + extra_loss * warmth) - 1);
    }
    return soak::status_of(analysis_of(runs, limits));
  };
  EXPECT_EQ(status_with(0, warm_mhz, spark_limits()), status::pass);
  EXPECT_EQ(status_with(0, warm_mhz, {}), status::machine_degraded);
  EXPECT_EQ(status_with(0.15, warm_mhz, spark_limits()), status::machine_degraded);
  EXPECT_EQ(status_with(0, 1600, spark_limits()), status::machine_degraded);
}

/// The runs of `seconds` each that it takes to settle, under a clock that depends on the time.
std::vector<measurement> runs_to_settle(double seconds, std::function<double(double)> const& mhz_at,
                                        policy const& limits = spark_limits()) {
  std::vector<measurement> runs;
  while (runs.empty() || needs_to_settle(runs, limits)) {
    auto const start_s = seconds * static_cast<double>(runs.size());
    std::vector<snapshot> series(100);
    for (std::size_t i = 0; i < series.size(); ++i) {
      series[i].time_s = start_s + seconds * static_cast<double>(i) / 100;
      series[i][sensor::sm_clock].value = mhz_at(series[i].time_s);
    }
    auto telemetry = summarize(series, series);
    telemetry.series = series_of(series, start_s, std::nullopt);
    runs.push_back({.telemetry = telemetry, .wall_s = seconds, .timed_s = seconds});
  }
  return runs;
}

TEST(a_long_benchmark, is_measured_again_until_its_clock_is_steady_or_the_time_is_up) {
  auto const runs = runs_to_settle(20, warming_mhz);
  EXPECT_LT(runs.back().telemetry.value()[sensor::sm_clock].value, 1.02 * warm_mhz);
  EXPECT_LT(runs.size(), 15);
  EXPECT_EQ(runs_to_settle(20, [](double t_s) { return cool_mhz - t_s; }).size(), 15);
  EXPECT_EQ(runs_to_settle(20, [](double) { return warm_mhz; }).size(), 1);
  EXPECT_EQ(
      runs_to_settle(20, [](double t_s) { return cool_mhz - 10 * std::fmod(t_s, 20); }).size(), 2)
      << "Its clock moves with its stages, and alike in each run.";
  EXPECT_EQ(runs_to_settle(400, warming_mhz).size(), 1);
  EXPECT_EQ(runs_to_settle(5, warming_mhz).size(), 1) << "It is short.";
  EXPECT_EQ(runs_to_settle(20, warming_mhz, {}).size(), 1) << "Its lane does not ask.";
}

TEST(a_rest, lasts_until_the_gpu_stops_cooling_or_the_time_is_up) {
  auto const rest_s = [](std::function<std::optional<double>(double)> const& heat_at) {
    double t_s = 0;
    std::ignore = wait_until_cool(
        spark_limits().heat.value(), [&] { return heat_at(t_s); },
        [&](double seconds) { t_s += seconds; });
    return t_s;
  };
  EXPECT_EQ(rest_s([](double t_s) { return std::max(45.0, 85 - t_s); }), 50);
  EXPECT_EQ(rest_s([](double t_s) { return 88 - t_s / 10; }), 300);
  EXPECT_EQ(rest_s([](double) { return std::nullopt; }), 0);
}

TEST(thermal_zones, give_the_hottest_that_can_be_read) {
  scratch_folder const folder;
  EXPECT_THAT(read_soc_temperature(folder / "absent").missing_reason, mentions("no thermal zone"));
  for (auto const& [zone, text] : std::map<std::string, std::string>{{"0", "71300\n"},
                                                                     {"1", "94500\n"},
                                                                     {"2", "-273200\n"},
                                                                     {"3", ""},
                                                                     {"4", "2147483647"}}) {
    folder.write("thermal/thermal_zone" + zone + "/temp", text);
  }
  folder.write("thermal/cooling_device0/type", "Processor");
  EXPECT_EQ(read_soc_temperature(folder / "thermal").value, 94.5);
}

TEST(a_lanes_heat, is_optional_and_is_checked) {
  scratch_folder const folder;
  auto const read = [&](std::string const& patch) {
    json lane{
        {"name", "a"}, {"covers", json::array({"A"})}, {"heat", as_json(spark_limits().heat)}};
    lane.merge_patch(json::parse(patch));
    return lane_table{folder.write("lanes.json", json::array({lane}).dump())}.heat_rules_of("A");
  };
  EXPECT_FALSE(read(R"({"heat": null})"));
  EXPECT_EQ(read(R"({"heat": {"settle_s": 60}})").value().settle_s, 60);
  for (auto const& [patch, key] :
       std::map<std::string, std::string>{{R"({"heat": {"clock_share": 75}})", "clock_share"},
                                          {R"({"heat": {"soc_stop_c": null}})", "soc_stop_c"},
                                          {R"({"heat": {"settle_s": -1}})", "settle_s"},
                                          {R"({"heat": {"warn_c": 99}})", "warn_c"},
                                          {R"({"heat": {"rested_c": 95}})", "rested_c"},
                                          {R"({"heat": {"warm_c": 80}})", "warm_c"}}) {
    EXPECT_THAT(([&, &given = patch] { return read(given); }),
                testing::ThrowsMessage<input_error>(mentions(key)));
  }
}

}  // namespace
}  // namespace perflane::test
