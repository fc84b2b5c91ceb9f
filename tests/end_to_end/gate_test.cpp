// From no baseline to a pass to a caught regression, with the command.

#include "sandbox.hpp"

namespace perflane::test {
namespace {

using the_gate = sandbox;

TEST_F(the_gate, goes_from_no_baseline_to_a_pass_to_a_regression) {
  add_config("a");
  auto const first = perflane({"run"});
  EXPECT_EQ(first.exit_code, 0);
  EXPECT_THAT(first.text(), mentions("no GPU was found", "CALIBRATION_NEEDED", "Passed: 0."));
  EXPECT_EQ(perflane({"run", "--require-baseline"}).exit_code, 1);
  EXPECT_EQ(perflane({"run"}, {{"PERFLANE_REQUIRE_BASELINE", "1"}}).exit_code, 1);

  EXPECT_THAT(perflane({"calibrate", "--runs", "3"}).output, mentions("seeded from 3 runs"));
  EXPECT_THAT(perflane({"calibrate"}).output, mentions("has a baseline already"));
  auto const steady = perflane({"run", "--json", "--require-baseline"}, {{"SCRIPTED_RATE", "97"}});
  EXPECT_EQ(steady.exit_code, 0);
  EXPECT_EQ(steady.as_json()[0]["comparison_status"], "PASS");

  auto const slow = perflane({"run"}, {{"SCRIPTED_RATE", "70"}});
  EXPECT_EQ(slow.exit_code, 1);
  EXPECT_THAT(slow.output,
              mentions("REGRESSION", "70 TFLOPS", "baseline of 100 TFLOPS", "limit 95 TFLOPS"));
}

TEST_F(the_gate, seeds_and_accepts_saved_runs) {
  add_config("a");
  add_config("b");
  auto const runs = folder.write("runs.json", perflane({"run", "--json"}).output);
  EXPECT_EQ(perflane({"baseline", "seed", runs}).exit_code, 2);
  EXPECT_EQ(perflane({"baseline", "seed", runs, "--reason", " "}).exit_code, 2);
  EXPECT_EQ(perflane({"baseline", "seed", runs, "--reason", "first"}).exit_code, 0);
  EXPECT_EQ(perflane({"baseline", "seed", runs, "--reason", "again"}).exit_code, 2);

  variables const slower{{"SCRIPTED_RATE", "70"}};
  auto const slow = folder.write("slow.json", perflane({"run", "^a$", "--json"}, slower).output);
  EXPECT_EQ(
      perflane({"baseline", "accept", slow, "--reason", "exact", "--operator", "ci"}).exit_code, 0);
  EXPECT_EQ(perflane({"run", "^a$"}, slower).exit_code, 0);
  EXPECT_EQ(perflane({"run", "^b$"}, slower).exit_code, 1);
  EXPECT_THAT(perflane({"baseline", "show"}).output,
              mentions("accepted by ci", ": exact", "70 TFLOPS", ": first"));
}

// An earlier release stored these records of the scripted worker, so they are never made anew.
TEST_F(the_gate, goes_on_from_a_store_of_schema_1) {
  fs::copy(SHIPPED_CONFIGS "/../tests/end_to_end/schema_1_store", folder / "store",
           fs::copy_options::recursive);
  auto const stored = stored_records();
  auto const shown = perflane({"baseline", "show"});
  EXPECT_THAT(shown.output, mentions("accepted by ci", "an exact kernel", "70 TFLOPS"));
  EXPECT_EQ(shown.errors, "");
#ifdef __x86_64__  // The architecture is part of their cohort.
  add_gpu_config("a");
  plug_in("NVIDIA H100 80GB HBM3");
  EXPECT_THAT(perflane({"run"}, {{"SCRIPTED_RATE", "50"}}).output,
              mentions("REGRESSION", "baseline of 70 TFLOPS"));
#endif
  EXPECT_THAT(stored_records(),
              testing::AllOf(testing::SizeIs(testing::Ge(4)), testing::IsSupersetOf(stored)));
}

TEST_F(the_gate, does_not_seed_runs_that_disagree) {
  add_config("a");
  auto const result = perflane({"calibrate"}, {{"SCRIPTED_TALLY", folder / "tally"},
                                               {"SCRIPTED_RATE", "100 200 300 400 500 600 700"}});
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.output, mentions("disagree"));
  EXPECT_EQ(read_system_file(folder / "tally"), ".......");  // Five processes, and two spare.
  EXPECT_THAT(perflane({"baseline", "show", "--json"}).as_json(), IsEmpty());
}

TEST_F(the_gate, sets_a_stray_run_aside_and_measures_another) {
  add_config("a");
  auto const result = perflane({"calibrate", "--json"}, {{"SCRIPTED_TALLY", folder / "tally"},
                                                         {"SCRIPTED_RATE", "100 101 60 99 100"}});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.errors, mentions("seeded from 5 runs", "stray run (tflops was 60 TFLOPS)"));
  EXPECT_EQ(read_system_file(folder / "tally"), "......");
  for (auto const& seed : result.as_json()) {
    EXPECT_GE(seed["metrics"]["tflops"]["value"], 99);
  }
}

TEST_F(the_gate, has_said_what_it_seeded_when_cut_short_and_goes_on_from_there) {
  add_config("a");
  add_config("b-later");
  // The third process is the first of b-later.
  auto const cut = perflane({"calibrate", "--runs", "2"}, {{"SCRIPTED_TALLY", folder / "tally"},
                                                           {"SCRIPTED_FAULT", "no no signal=15"}});
  EXPECT_EQ(cut.output, "\na        seeded from 2 runs\n");
  EXPECT_THAT(perflane({"calibrate", "--runs", "2"}).output,
              mentions("a        has a baseline already", "b-later  seeded from 2 runs"));
}

TEST_F(the_gate, says_what_calibration_left_out_and_guards_its_lane) {
  add_config("on-host");
  add_gpu_config("huge", R"({"params": {"bytes": 900000000000}})");
  plug_in("NVIDIA H100 80GB HBM3");
  auto const result = perflane({"calibrate", "--runs", "2"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.output, mentions("seeded from 2 runs", "huge", "not seeded: would not fit"));
  auto const guarded = perflane({"calibrate"}, {{"PERFLANE_LANE", "h100"}});
  EXPECT_EQ(guarded.exit_code, 1);
  EXPECT_THAT(guarded.errors, mentions("PERFLANE_LANE is h100", "measured nothing on the GPU"));
  EXPECT_EQ(perflane({"calibrate", "huge"}).exit_code, 1);
}

TEST_F(the_gate, leads_out_of_a_baseline_that_lacks_the_gated_metric) {
  add_config("a");
  auto older = perflane({"run", "--json"}).as_json();
  older[0]["metrics"].erase("tflops");
  auto const file = folder.write("older.json", older.dump());
  ASSERT_EQ(perflane({"baseline", "seed", file, "--reason", "first"}).exit_code, 0);
  add_config("b");

  auto const result = perflane({"calibrate", "--runs", "2"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output, mentions("none of the gated metrics", "baseline accept",
                                      folder / "store/a", "seeded from 2 runs"));
  auto const newer = folder.write("newer.json", perflane({"run", "^a$", "--json"}).output);
  EXPECT_EQ(perflane({"baseline", "accept", newer, "--reason", "new metric"}).exit_code, 0);
  EXPECT_EQ(perflane({"run", "--require-baseline"}).exit_code, 0);
}

TEST_F(the_gate, rolls_with_scheduled_runs_of_main_only) {
  add_config("a");
  ASSERT_EQ(perflane({"calibrate", "--runs", "2"}).exit_code, 0);
  auto const baseline_after_three = [&](char const* source) {
    for (int i = 0; i < 3; ++i) {
      EXPECT_EQ(
          perflane({"run"}, {{"SCRIPTED_RATE", "150"}, {"PERF_RUN_SOURCE", source}}).exit_code, 0);
    }
    return perflane({"baseline", "show", "--json"}).as_json()[0]["metrics"]["tflops"]["value"];
  };
  EXPECT_EQ(baseline_after_three("pr"), 100);
  EXPECT_EQ(baseline_after_three("scheduled_main"), 150);
}

TEST_F(the_gate, tells_changed_work_from_changed_software) {
  add_config("a");
  ASSERT_EQ(perflane({"calibrate", "--runs", "2"}).exit_code, 0);
  EXPECT_THAT(perflane({"run"}, {{"SCRIPTED_VERSION", "2"}}).output,
              mentions("PASS", "new software"));
  add_config("a", R"({"params": {"size": 2}})");
  auto const changed = perflane({"run"});
  EXPECT_EQ(changed.exit_code, 1);
  EXPECT_THAT(changed.output, mentions("RECIPE_MISMATCH", "benchmark_version"));
}

TEST_F(the_gate, fails_a_slowdown_that_comes_with_new_software_until_it_is_accepted) {
  add_config("a");
  settings["SCRIPTED_RATE"] = "100";
  ASSERT_EQ(perflane({"calibrate", "--runs", "2"}).exit_code, 0);
  settings["SCRIPTED_VERSION"] = "2";
  settings["SCRIPTED_RATE"] = "50";

  auto const slow = perflane({"run", "--json"});
  EXPECT_EQ(slow.exit_code, 1);
  EXPECT_EQ(slow.as_json().at(0)["comparison_status"], "REGRESSION");
  EXPECT_THAT(slow.output, mentions("baseline of 100", "new software", "1 to 2"));
  EXPECT_EQ(perflane({"calibrate", "--runs", "2"}).exit_code, 1);

  auto const file = folder.write("slow.json", slow.output);
  ASSERT_EQ(perflane({"baseline", "accept", file, "--reason", "new library"}).exit_code, 0);
  EXPECT_EQ(perflane({"run", "--json"}).as_json().at(0)["comparison_status"], "PASS");
}

TEST_F(the_gate, names_new_software_only_until_it_has_a_baseline) {
  add_config("a");
  auto const before = perflane({"calibrate", "--runs", "2", "--json"}).as_json().at(0);
  settings["SCRIPTED_VERSION"] = "2";
  EXPECT_EQ(perflane({"run", "--json"}).as_json().at(0)["previous_software_profile_id"],
            before["software_profile_id"]);
  ASSERT_EQ(perflane({"calibrate", "--runs", "2"}).exit_code, 0);
  EXPECT_THAT(perflane({"run"}, {{"SCRIPTED_FAULT", "crash"}}).output,
              testing::AllOf(mentions("INFRA_ERROR"), Not(mentions("new software"))));
}

TEST_F(the_gate, applies_the_static_limits_of_this_gpu) {
  add_gpu_config("a",
                 R"({"thresholds": {"GB10": {"min_tflops": 45}, "H100": {"min_tflops": 600}}})");
  plug_in("NVIDIA GB10", "GPU-spark");
  EXPECT_EQ(perflane({"run"}).exit_code, 0);
  plug_in("NVIDIA H100 80GB HBM3");
  auto const result = perflane({"run"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output, mentions("REGRESSION", "min_tflops of 600"));
}

TEST_F(the_gate, applies_the_limits_of_cpu_where_there_is_no_gpu) {
  add_config("a", R"({"thresholds": {"cpu": {"min_tflops": 600}}})");
  EXPECT_THAT(perflane({"run"}).output, mentions("REGRESSION", "min_tflops of 600"));
  plug_in("NVIDIA H100 80GB HBM3");
  EXPECT_EQ(perflane({"run"}).exit_code, 0);
}

TEST_F(the_gate, keeps_the_measurement_when_the_store_is_unreachable) {
  add_config("a");
  auto const result = perflane({"--store", folder.write("file", ""), "run", "--json"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.as_json()[0]["comparison_status"], "INFRA_ERROR");
  EXPECT_EQ(result.as_json()[0]["metrics"]["tflops"]["value"], 100);
}

}  // namespace
}  // namespace perflane::test
