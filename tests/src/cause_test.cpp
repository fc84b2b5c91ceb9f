// Telling the machine from the code, and confirming before failing.

#include "gate/confirmation.hpp"
#include "helpers/expectations.hpp"
#include "sample_records.hpp"

namespace perflane::test {
namespace {

/// A healthy Spark under load, at 76% of its highest clock.
json telemetry_with(std::string const& patch) {
  auto telemetry =
      json::parse(R"({"sm_clock_mhz": {"value": 2288, "max": 2301}, "temperature_c": {"max": 66},
      "throttle_reasons": {"value": []}, "power_limit_w": {"value": 700}, "other_load_percent": {"value": 0},
      "canary_compute_s": {"value": 0.001, "after": 0.001}})");
  telemetry.merge_patch(json::parse(patch));
  return telemetry;
}

measurement measured_with(double value, std::string const& patch = "{}") {
  auto measured = measurement_of(value);
  measured.telemetry = telemetry_of(telemetry_with(patch));
  return measured;
}

std::vector<record> healthy_history() {
  return {edited(history_of({100}).at(0), {{"telemetry", telemetry_with("{}")}})};
}

verdict cause_of(measurement const& measured,
                 std::vector<record> const& history = healthy_history()) {
  return judge(measured, sample_identity(), history, {.min_clock_mhz = 1500});
}

constexpr char const* with_neighbour = R"({"other_load_percent": {"value": 97}})";
constexpr char const* stuck_clock = R"({"sm_clock_mhz": {"value": 786, "max": 793}})";

TEST(a_slow_run, is_the_machines_fault_where_there_is_evidence) {
  for (auto const& [patch, evidence] : std::map<std::string, std::string>{
           {with_neighbour, "another process keeps the GPU 97% busy"},
           {stuck_clock, "793 MHz, and a healthy GPU of this lane has at least 1500"},
           {R"({"throttle_reasons": {"value": ["power_cap"]}, "sm_clock_mhz": {"max": 345},
               "power_w": {"max": 90}})",
            "345 MHz, and a healthy GPU"},
           {R"({"throttle_reasons": {"value": ["power_cap"]}, "sm_clock_mhz": {"max": 800},
               "power_w": {"max": 19}, "power_limit_w": null})",
            "800 MHz, and a healthy GPU"},
           {R"({"sm_clock_mhz": {"max": 1800}})", "1800 MHz, against 2301"},
           {R"({"temperature_c": {"max": 87}})", "87 C"},
           {R"({"throttle_reasons": {"value": ["hardware_thermal"]}})", "hardware_thermal"},
           {R"({"power_limit_w": {"value": 400}})", "400 W, and was 700"},
           {R"({"canary_compute_s": {"after": 0.0015}})", "1.5 ms, against 1 ms"}}) {
    auto const judged = cause_of(measured_with(70, patch));
    EXPECT_EQ(judged.status, status::machine_degraded) << patch;
    EXPECT_THAT(judged.reason, mentions(evidence, "70 TFLOPS", "run again"));
  }
  EXPECT_EQ(exit_status_of(status::machine_degraded, false), exit_status::machine_unfit);
}

TEST(a_slow_run, is_not_blamed_on_heat_that_the_longest_run_of_its_baseline_came_near) {
  auto history = history_of({100, 100, 100});
  for (auto& run : history) {
    run.measured = measured_with(100);
  }
  auto const warm = measured_with(70, R"({"temperature_c": {"max": 87}})");
  EXPECT_EQ(cause_of(warm, history).status, status::machine_degraded);
  history[0].measured = measured_with(100, R"({"temperature_c": {"max": 80}})");
  EXPECT_EQ(cause_of(warm, history).status, status::regression);
}

TEST(a_slow_run, is_the_codes_fault_on_a_machine_that_is_only_busy) {
  for (
      auto const* const patch :
      {"{}", R"({"sm_clock_mhz": {"value": 400}})", R"({"canary_compute_s": {"value": 0.00106}})",
       R"({"throttle_reasons": {"value": ["power_cap"]}, "sm_clock_mhz": {"max": 1400}, "canary_compute_s": {"after": 0.002}})",
       R"({"throttle_reasons": {"value": ["power_cap"]}, "sm_clock_mhz": {"max": 1400}, "power_w": {"max": 690}})",
       R"({"sm_clock_mhz": null, "temperature_c": {"max": "hot"}, "throttle_reasons": 3})"}) {
    EXPECT_EQ(cause_of(measured_with(70, patch)).status, status::regression) << patch;
  }
}

TEST(more_memory, is_never_the_machines_fault) {
  auto measured = measured_with(120, with_neighbour);
  measured.readings[0].spec = {.name = "tflops", .kind = metric_kind::peak_memory};
  auto history = healthy_history();
  history[0].measured.readings[0].spec = measured.readings[0].spec;
  EXPECT_EQ(cause_of(measured, history).status, status::regression);
}

TEST(a_run_on_a_degraded_machine, never_enters_a_baseline_even_if_it_passes) {
  auto const measured = measured_with(100, stuck_clock);
  EXPECT_THAT(cause_of(measured, {}).machine_evidence, ElementsAre(mentions("793 MHz")));
  auto const judged = cause_of(measured);
  EXPECT_EQ(judged.status, status::pass);
  EXPECT_FALSE(compose_record(
                   {sample_identity(), {.run_source = "scheduled_main"}, day(1), measured}, judged)
                   .eligible);
}

/// The status after these attempts, or "again".
std::string after(std::vector<measurement> const& attempts) {
  auto const judged = judge_attempts(attempts, sample_identity(), healthy_history(), {});
  return std::string{judged ? status_names[judged->result.status] : "again"};
}

TEST(confirmation, needs_two_attempts_far_past_the_limit_and_three_near_it) {
  auto const good = measured_with(100);
  auto const near = measured_with(75);
  auto const far = measured_with(50);
  EXPECT_EQ(after({good}), "PASS");
  EXPECT_EQ(after({far}), "again");
  EXPECT_EQ(after({far, far}), "REGRESSION");
  EXPECT_EQ(after({far, near}), "again");
  EXPECT_EQ(after({near, near, good}), "PASS");
  EXPECT_EQ(after({near, near, far}), "REGRESSION");
  EXPECT_EQ(after({far, {.failure = run_failure{.text = "crashed"}}}), "INFRA_ERROR");
}

TEST(confirmation, lets_no_good_attempt_hide_a_slow_one_that_keeps_coming_back) {
  auto const good = measured_with(100);
  auto const far = measured_with(50);
  EXPECT_EQ(after({far, good, good}), "again");
  EXPECT_EQ(after({far, good, good, good}), "PASS");
  EXPECT_EQ(after({far, good, good, far, good, good}), "again");
  EXPECT_EQ(after({far, good, good, far, good, good, far}), "REGRESSION");

  std::vector const attempts{measured_with(75), good};
  auto const after_nights = [&](std::size_t slow_runs) {
    return judge_attempts(attempts, sample_identity(), healthy_history(), {}, slow_runs).value();
  };
  EXPECT_EQ(after_nights(1).result.status, status::pass);
  EXPECT_TRUE(after_nights(1).result.is_doubtful);
  EXPECT_EQ(after_nights(2).result.status, status::regression);
  EXPECT_THAT(after_nights(2).result.reason, mentions("keeps coming back", "75 TFLOPS"));
}

TEST(a_busy_host, is_evidence_where_it_kept_a_host_benchmark_waiting) {
  auto const measured_on = [](double rate, host_use used) {
    auto measured = measurement_of(rate);
    measured.telemetry = {.host = used};
    return measured;
  };
  auto history = history_of({100});
  history[0].measured = measured_on(100, {.cpu_time_s = 2, .other_load_percent = 1});
  auto const judged = [&](double rate, host_use used, char const* device = "cpu") {
    auto subject = sample_identity();
    subject.gpu_type = device;
    return judge(measured_on(rate, used), subject, history, {});
  };
  EXPECT_THAT(judged(100, {2, 500, 70}).machine_evidence,
              ElementsAre(mentions("70%", "500 times")));
  EXPECT_THAT(judged(100, {2, 10, 70}).machine_evidence, IsEmpty()) << "It had CPUs of its own.";
  EXPECT_THAT(judged(100, {2, 500, 5}).machine_evidence, IsEmpty()) << "Its own threads compete.";
  EXPECT_EQ(judged(50, {2.1, 10, 70}).status, status::machine_degraded);
  EXPECT_EQ(judged(50, {4, 10, 70}).status, status::regression) << "It used twice the CPU time.";
  EXPECT_EQ(judged(50, {2.1, 10, 5}).status, status::regression);
  EXPECT_EQ(judged(50, {2, 500, 70}, "NVIDIA H100").status, status::regression);

  history = history_of({100, 100, 100});
  for (auto& seed : history) {  // The later seeds ended early.
    seed.measured = measured_on(100, {&seed == history.data() ? 2 : 0.5, 0, 1});
  }
  EXPECT_EQ(judged(50, {2.1, 10, 70}).status, status::machine_degraded);
}

TEST(confirmation, does_not_count_attempts_on_a_degraded_machine) {
  auto const slow = measured_with(50);
  auto const disturbed = measured_with(50, with_neighbour);
  EXPECT_EQ(after({disturbed, disturbed}), "MACHINE_DEGRADED");
  EXPECT_EQ(after({disturbed, measured_with(100)}), "PASS");
  EXPECT_EQ(after({slow, disturbed}), "again");
  EXPECT_EQ(after({slow, disturbed, disturbed}), "MACHINE_DEGRADED");
  EXPECT_EQ(after({disturbed, slow, slow}), "REGRESSION");
}

TEST(confirmation, asks_that_the_same_metric_be_slow_each_time) {
  auto other = rate_metric();
  other.name = "other";
  auto const history = std::vector{edited(
      history_of({100}).at(0), {{"metrics", {{"other", {{"value", 100}, {"better", "higher"}}}}}})};
  std::vector attempts{measurement_of(75), measurement_of(99)};
  attempts[0].readings.push_back(make_reading(other, {98}));
  attempts[1].readings.push_back(make_reading(other, {50}));
  auto const judged = judge_attempts(attempts, sample_identity(), history, {}).value();
  EXPECT_EQ(judged.result.status, status::pass);
  EXPECT_EQ(judged.reported.readings[0].value, 99);
  EXPECT_EQ(judged.reported.readings[1].value, 98);
  EXPECT_THAT(judged.result.warnings, ElementsAre(mentions("took 2 attempts", "75 TFLOPS")));
}

}  // namespace
}  // namespace perflane::test
