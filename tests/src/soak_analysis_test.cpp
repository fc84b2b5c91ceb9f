#include <fmt/format.h>

#include "helpers/expectations.hpp"
#include "soak/duration.hpp"
#include "soak_runs.hpp"
#include "support/clock.hpp"

namespace perflane::test {
namespace {

using soak::gauge;

class soak_analysis : public testing::Test {
 protected:
  /// "kind: text" for each, with a "!" before those that fail.
  [[nodiscard]] std::vector<std::string> findings(policy const& limits = {}) const {
    std::vector<std::string> lines;
    for (auto const& each : analysis_of(runs, limits).findings) {
      lines.push_back(fmt::format("{}{}: {}", each.fails ? "!" : "",
                                  soak::finding_kind_names[each.kind], each.text));
    }
    return lines;
  }

  [[nodiscard]] status status_of_runs() const { return soak::status_of(analysis_of(runs)); }

  static auto warns(std::string const& start) { return ElementsAre(testing::StartsWith(start)); }

  soak_maker maker{1};
  std::vector<soak::run> runs = maker.steady(40);
};

TEST_F(soak_analysis, a_steady_series_raises_nothing) {
  auto const found = analysis_of(runs);
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_THAT(found.not_judged, IsEmpty());
  EXPECT_EQ(soak::status_of(found), status::pass);
  EXPECT_EQ(found.outputs.value().compared_runs, 40);
  EXPECT_EQ(found.ecc_corrected, 0.0);
  EXPECT_NEAR(found.metrics.at("tflops").deviation_between.value(), 0.005, 0.0015);
  EXPECT_EQ(found.metrics.at("tflops").deviation_within, 0.002);
}

TEST_F(soak_analysis, a_short_one_says_what_it_could_not_judge) {
  runs.resize(3);
  EXPECT_EQ(status_of_runs(), status::pass);
  EXPECT_THAT(analysis_of(runs).not_judged,
              ElementsAre(HasSubstr("10 good runs"), HasSubstr("leak of GPU memory")));
  runs.resize(2);
  EXPECT_EQ(status_of_runs(), status::inconclusive);
}

TEST_F(soak_analysis, says_which_sensors_it_lacked) {
  for (auto& each : runs) {
    each.sm_clock_mhz = each.throttled_s = std::nullopt;
  }
  EXPECT_THAT(analysis_of(runs).not_judged,
              ElementsAre(HasSubstr("the clock"), HasSubstr("throttling")));
}

TEST_F(soak_analysis, a_few_very_slow_runs_warn_and_a_collapse_at_the_end_fails) {
  runs = maker.steady(100);
  soak_maker::slow_down(runs[30], 1.5);
  EXPECT_THAT(findings(), IsEmpty());
  soak_maker::slow_down(runs[99], 1.5);
  EXPECT_THAT(findings(),
              warns("slow_runs: tflops was over 20% worse than its median in 2 of 100"));
  soak_maker::slow_down(runs[98], 1.5);
  soak_maker::slow_down(runs[97], 1.5);
  EXPECT_THAT(findings(), ElementsAre(mentions("!slow_runs", "4 of 100 runs, at most 3 in a row")));
}

TEST_F(soak_analysis, two_very_slow_runs_fail_a_short_soak) {
  runs = maker.steady(6);
  soak_maker::slow_down(runs[4], 2);
  soak_maker::slow_down(runs[5], 2);
  EXPECT_THAT(findings(), testing::Contains(mentions("!slow_runs", "2 of 6 runs")));
}

TEST_F(soak_analysis, the_limit_is_the_one_that_the_gate_would_set) {
  for (std::size_t const count : {5, 12, 20}) {
    runs = maker.steady(count, 0.01);
    std::vector<double> values;
    for (auto const& each : runs) {
      values.push_back(each.metrics.at("tflops").value);
    }
    auto const gate = judge(measurement_of(100), sample_identity(), history_of(values), {});
    auto const metric = analysis_of(runs).metrics.at("tflops");
    EXPECT_EQ(metric.limit_could_hold, gate.rules.at("tflops").threshold_percent);
    EXPECT_EQ(metric.gate_limit, metric.limit_could_hold);
  }
  EXPECT_EQ(analysis_of(maker.steady(500, 0.0005)).metrics.at("tflops").limit_could_hold, 0.015);
  EXPECT_NEAR(analysis_of(maker.steady(500, 0.01)).metrics.at("tflops").limit_could_hold.value(),
              0.035, 0.005);
}

TEST_F(soak_analysis, a_limit_that_the_noise_would_break_gets_a_warning) {
  policy const tight{.overrides = {{"tflops", {.threshold_percent = 0.005}}}};
  EXPECT_THAT(findings(tight), ElementsAre(mentions("noise: tflops", "the gate's is 0.5%")));
  EXPECT_GT(analysis_of(runs, tight).metrics.at("tflops").runs_past_limit, 2);
  EXPECT_EQ(analysis_of(runs).metrics.at("tflops").runs_past_limit, 0);
}

TEST_F(soak_analysis, noise_that_often_breaks_the_default_limit_is_not_stable) {
  runs = maker.steady(40, 0.08);
  EXPECT_THAT(findings(), warns("noise"));
  runs = maker.steady(40, 0.5);
  EXPECT_THAT(findings(),
              ElementsAre(mentions("!noise", "the gate's is 20.0%", "of 40 runs broke")));
  EXPECT_EQ(status_of_runs(), status::machine_degraded);
}

TEST_F(soak_analysis, a_thermal_slope_fails_and_a_slight_one_warns) {
  maker.plant_heat(runs, 0.10);
  EXPECT_THAT(findings(), ElementsAre(mentions("!heat: tflops is", "% slower at 8")));
  EXPECT_NEAR(analysis_of(runs).metrics.at("tflops").against_temperature.value().slowdown, 0.09,
              0.01);
  EXPECT_EQ(status_of_runs(), status::machine_degraded);
  EXPECT_THAT(findings({.overrides = {{"tflops", {.threshold_percent = 0.15}}}}), warns("heat"));

  runs = maker.steady(40);
  maker.plant_heat(runs, 0.04);
  EXPECT_THAT(findings(), warns("heat"));
  EXPECT_EQ(status_of_runs(), status::pass);
}

TEST_F(soak_analysis, heat_that_slows_only_past_a_knee_is_found) {
  runs = maker.steady(200);
  maker.plant_heat(runs, 0.0);
  for (auto& each : runs) {
    soak_maker::slow_down(each, 0.02 * std::max(0.0, *each.temperature_c - 78));
  }
  EXPECT_THAT(findings(), testing::Contains(HasSubstr("!heat")));
}

TEST_F(soak_analysis, without_heat_a_slowdown_is_put_down_to_the_clock_or_to_time) {
  for (auto& each : runs) {
    each.temperature_c = 60;
    soak_maker::slow_down(each, each.t_s / 8000);
  }
  EXPECT_THAT(findings(), warns("!drift"));
  for (auto& each : runs) {
    each.sm_clock_mhz = 1900 - each.t_s / 4;
  }
  EXPECT_THAT(findings(), ElementsAre(mentions("!clock", "at 1708 MHz than at 1888 MHz")));
}

TEST_F(soak_analysis, two_speeds_are_found_between_runs_and_inside_them) {
  auto alternating = runs;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    soak_maker::slow_down(runs[i], i % 4 == 1 ? 0.5 : 0.0);
    alternating[i].metrics.at("tflops").last_samples[i % 4] /= 1.5;
  }
  EXPECT_THAT(findings(), ElementsAre(mentions("!two_speeds", "25% of the runs 66.")));
  runs = alternating;
  EXPECT_THAT(findings(), ElementsAre(mentions("!two_speeds", "25% of the samples 66.")));

  for (auto& each : runs) {
    each.metrics["time_s"].value = 2e-6;  // These are steps of the timer.
  }
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(soak_analysis, one_slow_run_is_counted_and_is_no_finding) {
  soak_maker::slow_down(runs[25], 0.05);
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_EQ(analysis_of(runs).metrics.at("tflops").runs_past_limit, 1);
}

TEST_F(soak_analysis, a_leak_and_growth_across_processes_are_told_apart) {
  auto const healthy = runs;
  for (auto const which : {gauge::host, gauge::device}) {
    runs = healthy;
    soak_maker::plant_leak(runs, which, 2e6);
    EXPECT_THAT(findings(), ElementsAre(mentions("!leak", "40 of 40 runs")));
    EXPECT_EQ(status_of_runs(), status::regression);
    runs = healthy;
    soak_maker::plant_growth(runs, which, 2e8);
    EXPECT_THAT(findings(), warns("!growth"));
  }
  runs = healthy;
  soak_maker::plant_growth(runs, gauge::system, 2e9);
  EXPECT_THAT(findings(), warns("growth: the host's"));
}

TEST_F(soak_analysis, a_gb10_leaks_into_the_hosts_memory) {
  soak_maker::plant_leak(runs, gauge::system, 8e6);
  EXPECT_THAT(findings(), IsEmpty());
  soak_maker::share_the_hosts_memory(runs);
  EXPECT_THAT(findings(), warns("!leak: the host's"));
}

TEST_F(soak_analysis, another_programs_memory_is_not_blamed_on_the_workload) {
  auto const healthy = runs;
  for (std::size_t i = 22; i < runs.size(); ++i) {
    runs[i].memory[gauge::device].assign(3, 2.1e10);  // It starts.
  }
  EXPECT_THAT(findings(), IsEmpty());

  runs = healthy;
  soak_maker::plant_leak(runs, gauge::device, 2e6);  // It leaks all the while.
  soak_maker::plant_growth(runs, gauge::device, 40 * 1e7);
  EXPECT_THAT(findings(), warns("!growth"));
}

TEST_F(soak_analysis, a_flaky_failure_is_found_and_a_wrong_output_outranks_it) {
  runs[6] = runs[30] = {.failure = "the worker crashed", .log = "its last words"};
  EXPECT_THAT(findings(),
              ElementsAre("!flaky: 2 of 40 runs failed, first run 7: the worker crashed"));
  EXPECT_EQ(status_of_runs(), status::infra_error);
  EXPECT_EQ(analysis_of(runs).failures.at(0).log, "its last words");
  runs[9] = {.failure = "the output is wrong", .output_was_wrong = true};
  EXPECT_EQ(status_of_runs(), status::wrong_output);
  EXPECT_EQ(analysis_of(runs).failures.size(), 2);
}

TEST_F(soak_analysis, outputs_may_differ_only_between_plans) {
  runs[0].digest = "bad";
  EXPECT_THAT(findings(),
              ElementsAre(mentions("!outputs_differ: 1 of 40", "run 1,", "bad against 600d")));
  runs[0].plan = "another";
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_EQ(analysis_of(runs).outputs.value().compared_runs, 39);
}

TEST_F(soak_analysis, ecc_errors_count_between_runs_and_after_a_reset) {
  for (std::size_t i = 10; i < runs.size(); ++i) {
    runs[i].ecc_corrected.assign(2, i < 20 ? 5 : 1);
  }
  EXPECT_THAT(findings(), ElementsAre("ecc: the GPU's count of corrected ECC errors rose by 3"));
  runs.back().ecc_uncorrected = {3, 4};
  EXPECT_EQ(status_of_runs(), status::machine_degraded);
}

TEST_F(soak_analysis, throttling_warns_once_and_fails_when_it_recurs) {
  auto const throttle = [&](std::size_t i) {
    runs[i].machine_evidence = "the driver throttled the GPU";
    runs[i].throttled_s = 1.5;
  };
  throttle(4);
  EXPECT_THAT(findings(), warns("machine"));
  throttle(8);
  EXPECT_THAT(findings(), ElementsAre(mentions("!machine", "2 of 40", "run 5", "for 3 s")));
}

TEST(soak_duration, is_read_as_people_write_it) {
  for (auto const* const text : {"5400", "5400s", "90m", "90 min", "1.5H", " 0.0625d "}) {
    EXPECT_EQ(soak::parse_duration(text), 5400.0) << text;
  }
  for (auto const* const text : {"", "h", "0", "-1h", "1h30m", "1,5h", "8 weeks", "inf"}) {
    EXPECT_EQ(soak::parse_duration(text), std::nullopt) << text;
  }
  EXPECT_EQ(format_duration(59.7), "1 min 0 s");
  EXPECT_EQ(format_duration(29'000), "8 h 3 min");
}

}  // namespace
}  // namespace perflane::test
