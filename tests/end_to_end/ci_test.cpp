// `perflane ci`, with local git repositories for the project and for its history.

#include "ci/job.hpp"
#include "ci_sandbox.hpp"

namespace perflane::test {
namespace {

TEST_F(in_ci, the_whole_story) {
  configure("late", R"({"run_config": {"tier": "nightly"}})");
  commit();

  // A maintainer calibrates.
  ASSERT_THAT(by_hand({"calibrate", "--reason", "--new $(runner)"}), exits_with(0));
  EXPECT_EQ(history().back()["baseline_seed_reason"], "--new $(runner)");
  EXPECT_EQ(history().back()["baseline_seed_operator"], "maintainer");
  EXPECT_EQ(results().size(), 2);

  // Main passes both tiers, and uploads.
  ASSERT_THAT(nightly(), exits_with(0));
  EXPECT_EQ(results().size(), 2);
  EXPECT_EQ(history().back()["run_source"], "scheduled_main");
  EXPECT_EQ(history().back()["baseline_eligible"], true);
  EXPECT_EQ(commits().size(), 2);

  // A slow pull request fails.
  propose("slow", "90");
  ASSERT_THAT(pull_request("slow"), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("perflane: failed", "REGRESSION", "90 TFLOPS"));
  EXPECT_THAT(artifact("junit.xml"), mentions(R"(failures="1")", "<skipped"));

  // A good one passes, on the pr tier alone. Neither uploads.
  propose("good", "100.5");
  ASSERT_THAT(pull_request("good"), exits_with(0));
  ASSERT_EQ(results().size(), 1);
  EXPECT_EQ(results()[0]["comparisons"][0]["rule"], "paired");
  EXPECT_THAT(artifact("summary.md"), Not(mentions("loosens")));
  EXPECT_EQ(commits().size(), 2);

  // The slowdown is intended, so a label lets it through.
  ASSERT_THAT(pull_request("slow", labelled("bug")), exits_with(1));
  ASSERT_THAT(pull_request("slow", labelled("perf-accepted")), exits_with(0));
  EXPECT_THAT(artifact("summary.md"),
              mentions("perflane: passed", "`perf-accepted`, added by `maintainer`: `gemm`"));
  EXPECT_THAT(artifact("junit.xml"), mentions(R"(failures="0")", "let through"));
  EXPECT_EQ(results()[0]["waiver"]["added_by"], "maintainer");
  EXPECT_EQ(results()[0]["baseline_eligible"], false);

  // Main fails, whatever the labels, until the shift is accepted.
  git({"merge", "slow"});
  ASSERT_THAT(nightly(labelled("perf-accepted")), exits_with(1));
  EXPECT_EQ(history().back()["comparison_status"], "REGRESSION");
  ASSERT_THAT(by_hand({"accept", "--reason", "exact rounding", "--", ""}), exits_with(0));
  EXPECT_EQ(history().back()["baseline_reseed_reason"], "exact rounding");
  EXPECT_EQ(history().back()["baseline_reseed_batch_size"], 3);
  ASSERT_THAT(nightly(), exits_with(0));
  EXPECT_EQ(results()[0]["comparisons"][0]["baseline"], 90);
}

TEST_F(in_ci, without_a_baseline_the_base_is_paired) {
  propose("slow", "97");
  propose("same", "100");
  // The base is where the branch left main, so what main did since does not count.
  folder.write("project/rate", "200");
  commit();

  EXPECT_THAT(pull_request("slow"), exits_with(1));
  EXPECT_EQ(results()[0]["comparison_status"], "REGRESSION");
  EXPECT_EQ(results()[0]["paired"]["base_values"]["tflops"][0], 100);
  EXPECT_THAT(pull_request("same", {{"PERFLANE_REQUIRE_BASELINE", "1"}}), exits_with(0));
  EXPECT_EQ(results()[0]["comparison_status"], "PASS");
}

TEST_F(in_ci, a_slow_software_update_fails_main_and_not_a_pull_request_that_is_as_fast) {
  ASSERT_THAT(by_hand({"calibrate", "--reason=new"}), exits_with(0));
  folder.write("project/rate", "50");
  commit();
  propose("same", "50.1");
  propose("slow", "45");
  variables const updated{{"SCRIPTED_VERSION", "2"}};

  EXPECT_THAT(nightly(updated), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("REGRESSION", "new software"));
  EXPECT_THAT(pull_request("same", updated), exits_with(0));
  EXPECT_EQ(results()[0]["paired"]["base_values"]["tflops"][0], 50);
  EXPECT_THAT(pull_request("slow", updated), exits_with(1));
}

TEST_F(in_ci, all_but_what_is_new_is_paired_while_the_history_is_young) {
  configure("gemm (a+b|c)");
  commit();
  ASSERT_THAT(by_hand({"calibrate", "--reason=new"}), exits_with(0));
  configure("new");
  propose("more", "100");
  ASSERT_THAT(pull_request("more"), exits_with(0));
  ASSERT_EQ(results().size(), 3);
  for (auto const& run : results()) {
    EXPECT_EQ(run.contains("paired"), run["model_id"] != "new") << run["model_id"];
  }
}

TEST_F(in_ci, a_command_is_paired_in_each_checkout_and_accepted_by_its_results) {
  configure("gemm", R"({"workload_id": "command", "run_config": {"required_gpus": 0},
                        "params": {"command": ["sh", "time.sh", "{results}"], "folder": ".."}})");
  folder.write("project/time.sh", R"sh(cat >"$1" <<END
    {"perflane_schema": 1, "model_id": "step",
     "metrics": {"time_s": {"value": $(cat rate), "unit": "s", "better": "lower"}}}
END)sh");
  commit();
  propose("slow", "110");
  ASSERT_THAT(pull_request("slow"), exits_with(1));
  EXPECT_EQ(results()[0]["comparison_status"], "REGRESSION");
  EXPECT_EQ(results()[0]["paired"]["base_values"]["time_s"][0], 100);

  ASSERT_THAT(by_hand({"calibrate", "--reason=new"}), exits_with(0));
  git({"merge", "slow"});
  ASSERT_THAT(by_hand({"accept", "--reason=more work"}), exits_with(0));
  EXPECT_EQ(history().back()["model_id"], "gemm/step");
  EXPECT_EQ(history().back()["baseline_reseed_batch_size"], 3);
}

TEST_F(in_ci, a_result_that_only_the_base_gives_fails_the_pair) {
  configure("gemm", R"({"workload_id": "command", "run_config": {"required_gpus": 0},
                        "params": {"command": ["cp", "times", "{results}"], "folder": ".."}})");
  auto const timed = [](char const* name) {
    json const time{{"value", 1}, {"unit", "s"}, {"better", "lower"}};
    return json{{"perflane_schema", 1}, {"model_id", name}, {"metrics", {{"time_s", time}}}};
  };
  folder.write("project/times", json::array({timed("kept"), timed("lost")}).dump());
  commit();
  folder.write("project/times", json::array({timed("kept")}).dump());
  propose("fewer", "100");
  EXPECT_THAT(pull_request("fewer"), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("perflane: failed", "no longer gives"));
  EXPECT_EQ(results().size(), 2);
}

TEST_F(in_ci, the_first_config_may_join_a_table_of_lanes) {
  fs::remove(folder / "project/configs/gemm.json");
  fs::copy(BUILD_DIR "/share/perflane/configs/lanes.json", folder / "project/configs");
  commit();
  configure("gemm");
  propose("first", "100");
  EXPECT_THAT(pull_request("first"), exits_with(0));
}

TEST_F(in_ci, a_command_beside_a_worker_is_paired_in_each_checkout) {
  configure("script", R"({"workload_id": "command", "run_config": {"required_gpus": 0},
                          "params": {"command": ["sh", "time.sh", "{results}"]}})");
  folder.write("project/configs/time.sh", R"sh(cat >"$1" <<END
    {"perflane_schema": 1, "model_id": "script",
     "metrics": {"time_s": {"value": $(cat ../rate), "unit": "s", "better": "lower"}}}
END)sh");
  commit();
  propose("more", "110");  // A better rate for the worker, and a worse time for the command.
  ASSERT_THAT(pull_request("more"), exits_with(1));
  auto const records = results();
  ASSERT_EQ(records.size(), 2U);
  for (auto const& run : records) {
    ASSERT_TRUE(run.contains("paired")) << run;
    bool const is_script = run["model_id"] == "script";
    EXPECT_EQ(run["comparison_status"], is_script ? "REGRESSION" : "PASS") << run;
    if (is_script) {
      EXPECT_EQ(run["paired"]["base_values"]["time_s"][0], 100);
    }
  }
}

TEST_F(in_ci, a_base_that_does_not_build_blocks_only_until_the_label) {
  auto const working = read_file(folder / "project/CMakeLists.txt", 1U << 20U);
  folder.write("project/CMakeLists.txt", "message(FATAL_ERROR broken)");
  commit();
  folder.write("project/CMakeLists.txt", working);
  propose("mend", "100");
  EXPECT_THAT(pull_request("mend"), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("paired gate could not run"));
  EXPECT_THAT(pull_request("mend", labelled("perf-accepted")), exits_with(0));
}

TEST_F(in_ci, in_a_pair_the_label_excuses_a_broken_base_and_no_crash_of_the_change) {
  propose("flaky", "100");
  auto label = labelled("perf-accepted");
  label.insert({{"SCRIPTED_FAULT", "none crash"}, {"SCRIPTED_TALLY", folder / "job/tally"}});
  EXPECT_THAT(pull_request("flaky", label), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("in HEAD"));

  folder.write("project/rate", "0");
  commit();
  propose("mend", "100");
  EXPECT_THAT(pull_request("mend", labelled("perf-accepted")), exits_with(0));
  EXPECT_THAT(artifact("summary.md"), mentions("in BASE", "Let through"));
}

TEST_F(in_ci, the_summary_names_what_was_due_and_skipped) {
  configure("huge", R"({"params": {"bytes": 900000000000000}})");
  configure("later", R"({"run_config": {"tier": "nightly"}})");
  propose("more", "100");
  EXPECT_THAT(pull_request("more"), exits_with(0));
  EXPECT_THAT(artifact("summary.md"),
              testing::AllOf(mentions("Skipped `huge`: would not fit"), Not(mentions("later"))));
}

TEST_F(in_ci, an_unfit_machine_gets_one_retry) {
  ASSERT_THAT(by_hand({"calibrate", "--reason=new"}), exits_with(0));
  variables const stuck{{"STAND_IN_SM_MHZ", "790"}, {"SCRIPTED_TALLY", folder / "job/tally"}};
  auto const processes = [&] { return fs::file_size(folder / "job/tally"); };

  auto const without_base = [&](std::string const& branch, variables const& extra = {}) {
    return job(branch, {"--retry-pause=0"}, github("pull_request", extra));
  };

  propose("always", "50");
  EXPECT_THAT(without_base("always", stuck), exits_with(3));
  EXPECT_THAT(artifact("summary.md"), mentions("undecided", "MACHINE_DEGRADED", "one more try"));
  auto const in_two_tries = processes();
  ASSERT_EQ(find_json_files(folder / "job/store").size(), history().size() + 2);

  std::string slow_in_first_try;
  for (std::size_t i = 0; i < in_two_tries / 2; ++i) {
    slow_in_first_try += "50 ";
  }
  propose("once", slow_in_first_try + "100");
  EXPECT_THAT(without_base("once", stuck), exits_with(0));
  ASSERT_EQ(results().size(), 1);
  EXPECT_EQ(results()[0]["comparison_status"], "PASS");

  // A regression on a fit machine gets none.
  EXPECT_THAT(without_base("always"), exits_with(1));
  EXPECT_EQ(find_json_files(folder / "job/store").size(), history().size() + 1);

  // Both sides of a pair share the fault.
  EXPECT_THAT(pull_request("always", stuck), exits_with(1));
}

TEST_F(in_ci, the_label_excuses_neither_a_wrong_output_nor_a_static_limit) {
  configure("gemm", R"({"thresholds": {"GB10": {"min_tflops": 80}}})");
  commit();
  ASSERT_THAT(by_hand({"calibrate", "--reason=new"}), exits_with(0));
  propose("slow", "70");
  auto label = labelled("perf-accepted");
  EXPECT_THAT(pull_request("slow", label), exits_with(1));
  label["SCRIPTED_FAULT"] = "wrong";
  EXPECT_THAT(pull_request("main", label), exits_with(1));
  EXPECT_EQ(results()[0]["comparison_status"], "WRONG_OUTPUT");

  git({"merge", "slow"});
  EXPECT_THAT(by_hand({"accept", "--reason=why not"}), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("past `min_tflops`", "No baseline changed"));
}

TEST_F(in_ci, a_removed_benchmark_fails_a_pull_request_that_has_no_base) {
  configure("other");
  commit();
  ASSERT_THAT(by_hand({"calibrate", "--reason=new"}), exits_with(0));
  fs::remove(folder / "project/configs/other.json");
  propose("fewer", "100");
  EXPECT_THAT(job("fewer", {}, github("pull_request")), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("other: has a baseline", "no longer in the lane"));
  git({"merge", "fewer"});
  EXPECT_THAT(nightly(), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("baseline retire"));
}

TEST_F(in_ci, work_that_has_outgrown_the_memory_fails_against_the_base_alone) {
  configure("other");
  commit();
  configure("other", R"({"params": {"bytes": 4000000000000}})");
  propose("huge", "100");
  EXPECT_THAT(pull_request("huge"), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("`other`: its work changes", "would not fit"));
}

TEST(a_retry, of_thousands_of_benchmarks_has_patterns_that_ctest_can_compile) {
  std::set<std::string> names;
  for (int i = 0; i < 2000; ++i) {
    names.insert(fmt::format("decode-kernel-bf16-batch-{}", i));
  }
  scratch_folder const build;
  std::string tests;
  for (auto const& name : names) {
    tests += fmt::format("add_test({} true)\n", name);
  }
  build.write("CTestTestfile.cmake", tests);
  std::size_t chosen = 0;
  for (auto const& pattern : ci::patterns_of(names)) {
    auto const listed =
        run_process({CTEST_COMMAND, "--test-dir", build / "", "--show-only=json-v1", "-R", pattern},
                    std::chrono::minutes{5}, {.max_output_bytes = 1U << 24U});
    chosen += json::parse(listed.output).at("tests").size();
  }
  EXPECT_EQ(chosen, names.size());
}

TEST_F(in_ci, a_loosened_limit_needs_the_label_of_this_commit) {
  ASSERT_THAT(by_hand({"calibrate", "--reason=new"}), exits_with(0));
  configure("gemm", R"({"regression_thresholds": {"tflops": {"threshold_percent": 0.5}}})");
  propose("quiet", "70");
  EXPECT_THAT(pull_request("quiet", labelled("perf-accepted")), exits_with(0));
  auto const later = folder.write("later.json", R"({"action": "synchronize",
      "pull_request": {"labels": [{"name": "perf-accepted"}]}})");
  EXPECT_THAT(pull_request("quiet", {{"GITHUB_EVENT_PATH", later}}), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("remove it and add it again"));
  EXPECT_THAT(pull_request("quiet"), exits_with(1));
  EXPECT_THAT(artifact("summary.md"),
              mentions("loosens the gate",
                       "`gemm`: `threshold_percent` of `tflops` goes from the default to 50%"));
}

TEST_F(in_ci, a_soak_is_pushed_and_a_flaky_one_fails) {
  configure("long", R"({"run_config": {"tier": "soak", "soak_runs": 4}})");
  commit();
  ASSERT_THAT(job("main", {"soak"}, github("schedule")), exits_with(0));
  ASSERT_EQ(history().size(), 1);
  EXPECT_EQ(history()[0]["soak"]["runs"], 4);
  EXPECT_EQ(history()[0]["baseline_eligible"], false);

  EXPECT_THAT(job("main", {"soak", "long", "--duration=1h"},
                  {{"SCRIPTED_FAULT", "none throw"}, {"SCRIPTED_TALLY", folder / "tally"}}),
              exits_with(1));
  EXPECT_EQ(results()[0]["soak"]["planned"]["duration_s"], 3600);
  EXPECT_THAT(artifact("summary.md"), mentions("perflane: failed", "cudaErrorIllegalAddress"));
}

TEST_F(in_ci, buildkite_gives_the_same_job) {
  ASSERT_THAT(by_hand({"calibrate", "--reason=new"}), exits_with(0));
  EXPECT_THAT(job("main", {}, {{"BUILDKITE_BRANCH", "main"}, {"TEST_SCOPE", "full"}}),
              exits_with(0));
  EXPECT_EQ(history().back()["run_source"], "scheduled_main");

  propose("slow", "90");
  EXPECT_THAT(job("slow", {"--base", "origin/main"},
                  {{"BUILDKITE_PULL_REQUEST", "12"},
                   {"BUILDKITE_PULL_REQUEST_LABELS", "bug,perf-accepted"},
                   {"PERF_UPLOAD_POLICY", "always"}}),
              exits_with(0));
  EXPECT_EQ(history().back()["waiver"]["label"], "perf-accepted");
  EXPECT_EQ(history().back()["baseline_eligible"], false);
}

TEST_F(in_ci, the_wrong_machine_and_an_empty_lane_fail_with_artifacts) {
  EXPECT_THAT(nightly({{"PERFLANE_LANE", "h100"}}), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("is h100, but this machine is in lane gb10"));
  EXPECT_THAT(artifact("junit.xml"), mentions(R"(errors="1")"));

  configure("gemm", R"({"run_config": {"tier": "soak"}})");
  commit();
  EXPECT_THAT(nightly(), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("measured nothing"));
}

TEST_F(in_ci, a_bad_config_fails_even_with_the_label) {
  configure("typo", R"({"params": {"sise": 1}})");
  propose("typo", "100");
  auto const result = pull_request("typo", labelled("perf-accepted"));
  EXPECT_THAT(result, exits_with(1));
  EXPECT_THAT(result.errors, mentions("did you mean \"size\""));
  EXPECT_THAT(artifact("summary.md"), mentions("bad-config:typo.json"));
}

TEST_F(in_ci, an_unreachable_history_is_never_an_empty_one) {
  EXPECT_THAT(nightly({{"PERFLANE_REMOTE", folder / "gone"}}), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("could not be pulled"));
  EXPECT_THAT(results(), IsEmpty());
}

TEST_F(in_ci, a_refused_push_fails_and_keeps_the_records) {
  fs::permissions(
      folder.write("served/datasets/team/history/hooks/pre-receive", "#!/bin/sh\nexit 1"),
      fs::perms::owner_all);
  EXPECT_THAT(nightly(), exits_with(1));
  EXPECT_THAT(artifact("summary.md"), mentions("could not be pushed"));
  EXPECT_EQ(results().size(), 1);
  EXPECT_EQ(find_json_files(folder / "job/store").size(), 1);
}

TEST_F(in_ci, bad_usage_names_its_cause) {
  auto const refusal = [&](std::vector<std::string> const& arguments, variables const& extra = {}) {
    auto const result = job("main", arguments, extra);
    EXPECT_THAT(result, exits_with(2));
    return result.errors;
  };
  EXPECT_THAT(refusal({"--lane=spark"}), mentions("no lane", "gb10"));
  EXPECT_THAT(refusal({"--base=--no-such"}), mentions("--base is \"--no-such\""));
  EXPECT_THAT(refusal({"--build=nowhere"}), mentions("nowhere holds no CTest tests"));
  EXPECT_THAT(refusal({"--out=rate/x"}), mentions("--out rate/x"));
  EXPECT_THAT(refusal({"accept"}), mentions("--reason"));
  EXPECT_THAT(refusal({"accept", "typo", "--reason=x"}), mentions("no id or label matches"));
  EXPECT_THAT(refusal({"calibrate", "--reason=x"}, github("pull_request")),
              mentions("a pull request never moves a baseline"));
}

}  // namespace
}  // namespace perflane::test
