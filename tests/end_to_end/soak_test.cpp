// Soaks of real processes, whose faults are scripted.

#include <csignal>

#include <fmt/format.h>

#include "machine/machine_lock.hpp"
#include "sandbox.hpp"
#include "soak/journal.hpp"
#include "support/files.hpp"

namespace perflane::test {
namespace {

class soaking : public sandbox {
 protected:
  soaking() {
    plug_in("NVIDIA H100 80GB HBM3");
    add_gpu_config("a", R"({"run_config": {"num_measurement_runs": 5}})");
    settings["SCRIPTED_TALLY"] = folder / "tally";
  }

  /// The record of a soak, which must end with `exit_code`.
  json soak_of(int runs, int exit_code, variables const& script = {}) {
    fs::remove(folder / "tally");
    last = perflane({"soak", "--runs", std::to_string(runs), "--json"}, script);
    EXPECT_EQ(last.exit_code, exit_code) << last.errors;
    return last.as_json().at(0);
  }

  static std::vector<std::string> kinds_in(json const& result) {
    std::vector<std::string> kinds;
    for (auto const& finding : result["soak"]["findings"]) {
      kinds.push_back(finding["kind"]);
    }
    return kinds;
  }

  static variables signal_in_fourth_run(int number) {
    return {{"SCRIPTED_FAULT", fmt::format("none none none signal={}", number)}};
  }

  command_result last;
};

TEST_F(soaking, a_steady_benchmark_is_stable_and_never_a_baseline) {
  auto const result = soak_of(10, 0, {{"PERF_RUN_SOURCE", "scheduled_main"}});
  EXPECT_EQ(fs::file_size(folder / "tally"), 10);
  EXPECT_EQ(result["comparison_status"], "PASS");
  EXPECT_EQ(result["baseline_eligible"], false);
  EXPECT_EQ(result["metrics"]["tflops"]["value"], 100);
  auto const& own = result["soak"];
  EXPECT_EQ(own["verdict"], "STABLE");
  EXPECT_EQ(own["ending"], "finished");
  EXPECT_THAT(kinds_in(result), IsEmpty());
  EXPECT_EQ(own["not_judged"], json::array());
  EXPECT_EQ(own["metrics"]["tflops"]["limit_could_hold"], 0.015);
  EXPECT_EQ(own["columns"]["temperature_c"], json(std::vector(10, 61)));
  EXPECT_EQ(own["columns"]["device_bytes"][9], 2e9);
  EXPECT_THAT(last.errors, mentions("a run 1/10: tflops 100 TFLOPS, 61 C", "a run 10/10",
                                    "a: STABLE", "COULD HOLD", "0 of 10 differ"));
  EXPECT_THAT(stored_records(), ElementsAre(result));
  EXPECT_TRUE(soak::journal::abandoned(folder / "store").empty());

  auto const file = folder.write("soak.json", last.output);
  auto const copied = perflane({"compare", file, "--save", "--store", folder / "other", "--json"});
  EXPECT_EQ(copied.as_json().at(0), result);
  auto const seeded = perflane({"baseline", "seed", file, "--reason", "why not"});
  EXPECT_EQ(seeded.exit_code, 2);
  EXPECT_THAT(seeded.errors, HasSubstr("sums up a soak"));
}

TEST_F(soaking, a_planted_leak_is_found_and_a_late_buffer_is_none) {
  auto const on_host = soak_of(3, 1, {{"SCRIPTED_FAULT", "leak"}});
  EXPECT_EQ(on_host["comparison_status"], "REGRESSION");
  EXPECT_THAT(kinds_in(on_host), ElementsAre("leak"));
  EXPECT_NEAR(on_host["soak"]["memory"]["host"]["growth_within_bytes"].get<double>(), 16.8e6, 4e6);

  std::ignore = soak_of(7, 1, {{"SCRIPTED_FAULT", "device_leak"}});
  EXPECT_THAT(last.errors, HasSubstr("GPU's memory in use grows by 4.194 MB with each sample"));
  EXPECT_THAT(kinds_in(soak_of(3, 0, {{"SCRIPTED_FAULT", "late_buffer"}})), IsEmpty());
}

TEST_F(soaking, a_thermal_slope_is_found) {
  // The pause gives each run's own temperature most of its snapshots.
  auto const result = soak_of(12, 3,
                              {{"SCRIPTED_RATE", "100 99 98 97 96 95 94 93 92 91 90 89"},
                               {"STAND_IN_TEMPERATURE_C", "58 60 62 64 66 68 70 72 74 76 78 80"},
                               {"SCRIPTED_PAUSE_S", "0.03"}});
  EXPECT_EQ(result["comparison_status"], "MACHINE_DEGRADED");
  EXPECT_THAT(kinds_in(result), ElementsAre("heat"));
  EXPECT_THAT(last.errors, HasSubstr("tflops is 10.0% slower at 7"));
}

TEST_F(soaking, heat_that_slows_nothing_warns_from_the_devices_limit) {
  variables const warm{{"STAND_IN_TEMPERATURE_C", "84"}};
  EXPECT_THAT(kinds_in(soak_of(3, 0, warm)), IsEmpty());
  auto past_its_limit = warm;
  past_its_limit["STAND_IN_MAX_OPERATING_C"] = "83";
  EXPECT_THAT(kinds_in(soak_of(3, 0, past_its_limit)), ElementsAre("hot"));
  EXPECT_THAT(last.errors, mentions("warning", "3 of 3 runs were hot", "reached 84 C"));
}

TEST_F(soaking, a_flaky_failure_is_found_with_its_log) {
  auto const result = soak_of(6, 1, {{"SCRIPTED_FAULT", "none none throw none"}});
  EXPECT_EQ(result["comparison_status"], "INFRA_ERROR");
  EXPECT_EQ(result["soak"]["columns"]["failed"], json({0, 0, 1, 0, 0, 0}));
  EXPECT_EQ(result["metrics"]["tflops"]["samples"].size(), 5);
  EXPECT_THAT(last.errors, mentions("1 of 6 runs failed, first run 3", "cudaErrorIllegalAddress",
                                    "| scripted: setting up"));
}

TEST_F(soaking, other_bits_two_speeds_and_ecc_errors_are_found) {
  auto const result = soak_of(12, 1,
                              {{"SCRIPTED_FAULT", "none other_bits none"},
                               {"SCRIPTED_RATE", "100 67 100 100 67 67 100 100 67 100"},
                               {"STAND_IN_ECC_UNCORRECTED", "4 4 4 6"}});
  EXPECT_EQ(result["comparison_status"], "WRONG_OUTPUT");
  EXPECT_THAT(kinds_in(result), ElementsAre("outputs_differ", "ecc", "two_speeds"));
  EXPECT_EQ(result["soak"]["ecc_errors"]["uncorrected"], 2);
}

TEST_F(soaking, throttled_time_is_summed_and_static_limits_hold) {
  auto const throttled = soak_of(3, 3, {{"STAND_IN_THROTTLE", "0x20"}})["soak"];
  EXPECT_GT(throttled["timed_s"], 0);
  EXPECT_NEAR(throttled["throttled_s"]["heat_or_brake"].get<double>(),
              throttled["timed_s"].get<double>(), 1e-6);

  add_gpu_config("a", R"({"thresholds": {"default": {"min_tflops": 120}}})");
  EXPECT_THAT(kinds_in(soak_of(3, 1)), ElementsAre("limit"));
  EXPECT_THAT(last.errors, HasSubstr("120 TFLOPS"));
}

TEST_F(soaking, the_dashboard_shows_the_record_apart_from_the_trends) {
  auto const own = soak_of(6, 1,
                           {{"SCRIPTED_FAULT", "none crash none"},
                            {"SCRIPTED_RATE", "100 0 101 99 100 102"},
                            {"STAND_IN_THROTTLE", "0x20"}})["soak"];
  ASSERT_EQ(perflane({"report", "--html", folder / "page.html"}).exit_code, 0);
  auto const page = read_file(folder / "page.html", 10'000'000);
  auto const first = page.find('{', page.find(R"(id="data")"));
  auto const data = json::parse(page.substr(first, page.find("</script>", first) - first));
  EXPECT_THAT(data["series"], IsEmpty());

  auto const& shown = data["soaks"].at(0);
  EXPECT_EQ(shown["id"], "a");
  EXPECT_EQ(shown["lane"], "h100");
  EXPECT_EQ(shown["verdict"], "UNSTABLE");
  EXPECT_EQ(shown["failed_at"], json({2}));
  EXPECT_EQ(shown["findings"].at(0)["text"], own["findings"].at(0)["text"]);
  EXPECT_EQ(shown["throttled"], json::parse(R"([{"reason": "heat_or_brake", "share": 1}])"));
  auto const& metric = shown["metrics"].at(0);
  EXPECT_EQ(metric["curve"]["y"], json({100, nullptr, 101, 99, 100, 102}));
  EXPECT_NEAR(metric["limit_could_hold"].get<double>(),
              own["metrics"]["tflops"]["limit_could_hold"].get<double>(), 1e-6);
  std::vector<std::string> charted;
  for (auto const& sensor : shown["sensors"]) {
    charted.push_back(sensor["name"]);
  }
  EXPECT_THAT(charted, ElementsAre("temperature_c", "sm_clock_mhz", "power_w", "device_bytes",
                                   "host_bytes", "system_bytes"));
}

TEST_F(soaking, a_benchmark_that_always_fails_is_given_up) {
  auto const result = soak_of(1000, 1, {{"SCRIPTED_FAULT", "crash"}});
  EXPECT_EQ(result["soak"]["runs"], 10);
  EXPECT_EQ(result["soak"]["ending"], "stopped");
  EXPECT_THAT(kinds_in(result), ElementsAre("broken", "stopped"));
}

TEST_F(soaking, a_benchmark_stays_given_up_when_another_uses_up_the_time) {
  fs::remove(folder / "configs/a.json");
  add_config("a", R"({"workload_id": "command", "params": {"command": ["false"]}})");
  // Quick for a's ten turns, and then longer than all of the soak.
  folder.write("configs/b.sh", "echo >> turns; [ $(wc -l < turns) != 10 ] || sleep 8");
  add_config("b", R"({"workload_id": "command", "params": {"command": ["sh", "b.sh"]},
                      "run_config": {"num_warmup_runs": 0, "num_measurement_runs": 1}})");
  auto const records = perflane({"soak", "--duration", "8s", "--json"}).as_json();
  EXPECT_EQ(records.at(0)["soak"]["ending"], "stopped");
  EXPECT_EQ(records.at(1)["soak"]["ending"], "finished");
}

TEST_F(soaking, a_signal_keeps_the_finished_runs_and_fails_none) {
  for (int const number : {SIGINT, SIGTERM}) {
    auto const own = soak_of(1000, 0, signal_in_fourth_run(number))["soak"];
    EXPECT_EQ(own["ending"], "interrupted");
    EXPECT_EQ(own["runs"], 3);
    EXPECT_EQ(own["failed_runs"], 0);
  }
  EXPECT_EQ(stored_records().size(), 2);
}

TEST_F(soaking, a_signal_ends_the_wait_for_the_lock) {
  machine_lock const held{folder / "lock", [](std::string const&) {}};
  auto const result = execute(
      {"sh", "-c",
       R"((until grep -qs waiting "$1"; do sleep 0.05; done; while kill $$; do sleep 0.05; done) &
                  exec "$0" soak 2>"$1")",
       built_command, folder / "errors"});
  EXPECT_THAT(result.output, HasSubstr("interrupted before its first run"));
  EXPECT_EQ(result.exit_code, 3);
}

TEST_F(soaking, the_next_soak_makes_a_record_of_one_that_was_killed) {
  EXPECT_THAT(perflane({"soak"}, signal_in_fourth_run(SIGKILL)).failure, HasSubstr("signal 9"));
  EXPECT_THAT(stored_records(), IsEmpty());
  EXPECT_EQ(soak_of(1, 3)["soak"]["verdict"], "TOO_SHORT");
  EXPECT_THAT(last.errors, mentions("Recovered a soak of a", "went down, after 3 runs"));
  EXPECT_EQ(stored_records().at(0)["soak"]["ending"], "recovered");
  EXPECT_EQ(stored_records().at(0)["comparison_status"], "INCONCLUSIVE");
}

TEST_F(soaking, a_steady_soak_far_behind_its_baseline_fails) {
  ASSERT_EQ(perflane({"calibrate"}).exit_code, 0);
  EXPECT_EQ(soak_of(3, 0, {{"SCRIPTED_RATE", "90"}})["soak"]["verdict"], "STABLE");
  EXPECT_THAT(soak_of(3, 1, {{"SCRIPTED_RATE", "50"}})["comparison_status_reason"].dump(),
              mentions("50.0% worse than the baseline"));
}

TEST_F(soaking, benchmarks_take_turns_until_the_time_is_up) {
  add_config("b");
  auto const counted =
      perflane({"soak", "--runs", "3", "--json"}, {{"SCRIPTED_RATE", "1 2 3 4 5 6"}});
  EXPECT_EQ(counted.as_json().at(1)["soak"]["columns"]["values"]["tflops"], json({2, 4, 6}));

  auto const own = perflane({"soak", "--duration", "0.3s", "--json"}).as_json().at(1)["soak"];
  EXPECT_EQ(own["ending"], "finished");
  EXPECT_EQ(own["planned"], json({{"runs", nullptr}, {"duration_s", 0.3}}));
}

TEST_F(soaking, another_takes_the_machine_between_runs_and_leaves_the_journal_be) {
  auto const* const script = R"("$0" soak --duration 8h 2>"$1" &
                                until grep -qs "run 1" "$1"; do sleep 0.05; done
                                "$0" soak --runs 3; kill $!; wait $!)";
  auto const both = execute({"sh", "-c", script, built_command, folder / "errors"},
                            {{"SCRIPTED_EXCLUSIVE", folder / "busy"}});
  std::vector<std::string> endings;
  for (auto const& result : stored_records()) {
    endings.push_back(result["soak"]["ending"]);
    EXPECT_EQ(result["soak"]["failed_runs"], 0);
  }
  EXPECT_THAT(endings, testing::UnorderedElementsAre("finished", "interrupted")) << both.text();
}

TEST_F(soaking, the_soak_tier_repeats_a_config_that_says_for_how_long) {
  add_gpu_config("a", R"({"run_config": {"tier": "soak", "soak_runs": 4}})");
  add_gpu_config("once", R"({"run_config": {"tier": "soak"}})");
  EXPECT_EQ(ctest({"-L", "soak"}).exit_code, 0);
  EXPECT_THAT(stored_records(), IsEmpty());

  auto const flaky =
      ctest({"-L", "soak"}, {{"PERFLANE_TIER", "soak"}, {"SCRIPTED_FAULT", "none crash none"}});
  EXPECT_NE(flaky.exit_code, 0);
  EXPECT_THAT(flaky.output, mentions("a: UNSTABLE", "1 of 4 runs failed"));
  EXPECT_FALSE(stored_records().at(1).contains("soak"));

  auto const by_run = perflane({"run", "^a$", "--json"}, {{"PERFLANE_TIER", "soak"}});
  EXPECT_EQ(by_run.as_json().at(0)["soak"]["runs"], 4);
  EXPECT_EQ(perflane({"soak", "^a$", "--json"}).as_json().at(0)["soak"]["runs"], 4);
  auto const unnamed = perflane({"soak"});
  EXPECT_EQ(unnamed.exit_code, 1);
  EXPECT_THAT(unnamed.text(), mentions("PERFLANE_TIER=soak", "nothing was measured"));
}

TEST_F(soaking, bad_input_is_refused_by_name) {
  auto const refusal = [&](std::vector<std::string> const& arguments, int exit_code) {
    auto const result = perflane(arguments);
    EXPECT_EQ(result.exit_code, exit_code);
    return result.errors;
  };
  EXPECT_THAT(refusal({"soak", "--duration", "overnight"}, 2), mentions("--duration", "8h"));
  EXPECT_THAT(refusal({"soak", "--runs", "0"}, 2), HasSubstr("--runs"));
  EXPECT_THAT(refusal({"soak", "--store", folder.write("file", "")}, 1),
              HasSubstr("cannot be used"));
  add_gpu_config("a", R"({"run_config": {"soak_duration_s": "8h"}})");
  EXPECT_THAT(refusal({"soak"}, 2), mentions("a.json", "run_config.soak_duration_s"));
}

}  // namespace
}  // namespace perflane::test
