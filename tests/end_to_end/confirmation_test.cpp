// Live runs that look slow: once, always, or on a faulty machine.

#include "sandbox.hpp"

namespace perflane::test {
namespace {

class a_calibrated_gpu : public sandbox {
 protected:
  void SetUp() override {
    add_gpu_config("a");
    plug_in("NVIDIA GB10", "GPU-spark");
    ASSERT_EQ(perflane({"calibrate"}).exit_code, 0);
  }

  [[nodiscard]] command_result run_at(std::string const& rates, variables extra = {}) const {
    fs::remove(folder / "tally");
    extra.insert({{"SCRIPTED_RATE", rates}, {"SCRIPTED_TALLY", folder / "tally"}});
    return perflane({"run", "--json"}, extra);
  }
};

TEST_F(a_calibrated_gpu, one_slow_process_is_measured_again_and_kept) {
  auto const record = run_at("70 100").as_json().at(0);
  EXPECT_EQ(record["comparison_status"], "PASS");
  EXPECT_EQ(record["metrics"]["tflops"]["value"], 100);
  ASSERT_EQ(record["attempts"].size(), 4);
  EXPECT_EQ(record["attempts"][0]["samples"]["tflops"], (json{70, 70, 70}));
  EXPECT_EQ(record["telemetry"]["series"]["sm_clock_mhz"].back(), 1980);
  EXPECT_FALSE(record["attempts"][0]["telemetry"].contains("series"));
}

TEST_F(a_calibrated_gpu, each_attempt_has_its_own_ecc_counts) {
  auto const record = run_at("94 100", {{"STAND_IN_ECC_CORRECTED", "2 7"}}).as_json().at(0);
  EXPECT_EQ(record["attempts"][0]["telemetry"]["ecc_corrected_errors"]["max"], 2);
  EXPECT_EQ(record["telemetry"]["ecc_corrected_errors"]["min"], 2);
  EXPECT_EQ(record["telemetry"]["ecc_corrected_errors"]["max"], 7);
}

TEST_F(a_calibrated_gpu, catches_six_percent_on_any_unit_while_its_history_is_young) {
  auto const slower = run_at("94");
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_EQ(slower.as_json()[0]["attempts"].size(), 3);
  EXPECT_EQ(slower.as_json()[0]["detectable_slowdown"], 0.05);
  EXPECT_EQ(run_at("98").exit_code, 0);
  plug_in("NVIDIA GB10", "GPU-idle");
  EXPECT_EQ(run_at("94").exit_code, 1);
  EXPECT_EQ(run_at("98").exit_code, 0);
}

TEST_F(a_calibrated_gpu, a_slow_first_process_fails_on_the_third_night_of_six) {
  auto const night = [&](char const* rates) {
    return run_at(rates, {{"PERF_RUN_SOURCE", "scheduled_main"}});
  };
  EXPECT_EQ(night("70 100").as_json().at(0)["baseline_eligible"], false);
  EXPECT_EQ(night("100").exit_code, 0);
  EXPECT_EQ(night("70 100").exit_code, 0);
  EXPECT_THAT(night("70 100").errors, mentions("REGRESSION", "keeps coming back"));
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(night("100").exit_code, 0);
  }
  EXPECT_EQ(night("70 100").exit_code, 0);
}

TEST_F(a_calibrated_gpu, a_faulty_machine_exits_3_with_the_evidence) {
  for (auto const& [fault, evidence] : std::map<variables, std::string>{
           {{{"STAND_IN_SM_MHZ", "790"}}, "790 MHz"},
           {{{"STAND_IN_THROTTLE", "0x40"}}, "hardware_thermal"},
           {{{"SCRIPTED_CANARY_S", "0.002"}}, "fixed compute kernel"},
           {{{"STAND_IN_PROCESSES", "1"}, {"STAND_IN_BUSY_PERCENT", "99"}}, "another process"}}) {
    auto const result = run_at("50", fault);
    EXPECT_EQ(result.exit_code, 3);
    EXPECT_THAT(result.errors, mentions("MACHINE_DEGRADED", evidence));
    auto const saved = folder.write("degraded.json", result.output);
    EXPECT_THAT(perflane({"baseline", "accept", saved, "--reason", "x"}).errors,
                mentions("degraded", evidence));
  }
}

TEST_F(a_calibrated_gpu, an_idle_neighbour_hides_no_regression) {
  EXPECT_EQ(run_at("50", {{"STAND_IN_PROCESSES", "1"}}).exit_code, 1);
}

TEST_F(a_calibrated_gpu, a_neighbour_that_is_idle_between_runs_seeds_no_slow_baseline) {
  auto const calibrate_beside = [&](char const* percent) {
    return perflane({"calibrate", "--store", folder / percent},
                    {{"STAND_IN_NEIGHBOUR_PERCENT", percent}, {"SCRIPTED_PAUSE_S", "0.2"}});
  };
  auto const result = calibrate_beside("30");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.output, mentions("not seeded", "of the GPU's time during the run"));
  EXPECT_THAT(calibrate_beside("1").output, mentions("seeded from"));
}

TEST_F(a_calibrated_gpu, a_stuck_clock_is_not_calibrated_even_with_no_history) {
  auto const result =
      perflane({"calibrate", "--store", folder / "empty"}, {{"STAND_IN_SM_MHZ", "790"}});
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.output, mentions("not seeded", "790 MHz"));
}

TEST_F(a_calibrated_gpu, a_new_library_shows_what_it_changed) {
  EXPECT_THAT(run_at("80", {{"SCRIPTED_VERSION", "2"}}).errors,
              mentions("libraries/script 1 to 2", "20.0% worse"));
}

TEST_F(a_calibrated_gpu, work_that_only_moves_data_has_no_minimum_clock) {
  add_gpu_config("copy");
  auto const evidence_with = [&](char const* only_moves_data) {
    auto const result =
        perflane({"run", "^copy$", "--json"},
                 {{"STAND_IN_SM_MHZ", "345"}, {"SCRIPTED_ONLY_MOVES_DATA", only_moves_data}});
    return result.as_json().at(0)["machine_evidence"];
  };
  EXPECT_THAT(evidence_with("").dump(), mentions("345"));
  EXPECT_THAT(evidence_with("1"), IsEmpty());
}

TEST_F(a_calibrated_gpu, a_stuck_clock_is_still_seen_when_its_record_is_judged_elsewhere) {
  auto const saved = folder.write("stuck.json", run_at("50", {{"STAND_IN_SM_MHZ", "790"}}).output);
  auto const judged = perflane({"compare", saved, "--json", "--store", folder / "empty"});
  auto const seeding = perflane({"baseline", "seed", folder.write("judged.json", judged.output),
                                 "--reason", "x", "--store", folder / "empty"});
  EXPECT_EQ(seeding.exit_code, 2);
  EXPECT_THAT(seeding.errors, mentions("degraded", "790 MHz"));
}

}  // namespace
}  // namespace perflane::test
