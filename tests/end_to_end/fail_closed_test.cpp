// Nothing that is due goes unjudged: updates, skips, loosened gates, labels and mutes.

#include "command_sandbox.hpp"

namespace perflane::test {
namespace {

class a_gate : public command_sandbox {
 protected:
  /// A command that reports this time, with `fields` in its result and `patch` in its config.
  void takes(std::string const& id, std::string const& seconds, std::string const& fields = "",
             std::string const& patch = "{}", std::string const& place = "configs") const {
    add_script(id, reporting({{id, seconds}}, fields), patch, place);
  }

  /// The exit status, and all that was printed.
  static std::string ending(command_result const& result) {
    return fmt::format("exit {}\n{}", result.exit_code, result.text());
  }

  [[nodiscard]] std::string run(variables const& extra = {}) const {
    return ending(perflane({"run"}, extra));
  }

  void decide(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "baseline");
    arguments.insert(arguments.end(), {"--reason", "agreed"});
    EXPECT_THAT(ending(perflane(arguments)), HasSubstr("exit 0"));
  }

  variables const pull_request{{"BUILDKITE_PULL_REQUEST", "7"}, {"BUILDKITE_COMMIT", "1111111111"}};
  variables const nightly{{"PERF_RUN_SOURCE", "scheduled_main"}};
  std::string const on_gpu = R"({"run_config": {"required_gpus": 1}})";
};

TEST_F(a_gate, fails_slower_software_every_night_until_it_is_accepted) {
  takes("a", "1", R"("software_profile": {"torch": "2.10"},)");
  calibrate();
  takes("a", "2", R"("software_profile": {"torch": "2.11"},)");
  for (int night = 0; night < 2; ++night) {
    EXPECT_THAT(run(nightly), mentions("exit 1", "REGRESSION", "torch 2.10 to 2.11"));
  }
  EXPECT_THAT(ending(perflane({"calibrate"})), mentions("exit 1", "not seeded", "100.0% worse"));
  decide({"accept", "^a$", "--runs", "2"});
  EXPECT_THAT(run(nightly), mentions("exit 0", "Passed: 1"));
}

TEST_F(a_gate, carries_a_baseline_over_a_harmless_update_with_its_tight_limit) {
  takes("a", "1", R"("software_profile": {"torch": "2.10"},)");
  ASSERT_EQ(perflane({"calibrate"}).exit_code, 0);
  takes("a", "1", R"("software_profile": {"torch": "2.11"},)");
  EXPECT_THAT(run(nightly), mentions("exit 0", "Passed: 1"));
  takes("a", "1.05", R"("software_profile": {"torch": "2.11"},)");
  EXPECT_THAT(run(), testing::AllOf(mentions("exit 1", "REGRESSION"), Not(HasSubstr("update"))));
}

TEST_F(a_gate, that_compared_nothing_passes_only_at_a_desk) {
  takes("a", "1");
  EXPECT_THAT(run(), HasSubstr("exit 0"));
  EXPECT_THAT(ending(ctest({})), mentions("exit 0", "lane.was_compared (Skipped)"));
  for (auto origin : {pull_request, nightly}) {
    EXPECT_THAT(run(origin), mentions("exit 1", "nothing was compared"));
    EXPECT_THAT(ending(ctest({}, origin)), mentions("exit 8", "lane.was_compared (Failed)"));
    origin["PERFLANE_REQUIRE_BASELINE"] = "0";
    EXPECT_THAT(run(origin), HasSubstr("exit 0"));
  }
}

TEST_F(a_gate, does_not_let_a_host_baseline_stand_in_for_the_gpu) {
  plug_in("NVIDIA GB10");
  takes("host", "1");
  calibrate();
  takes("gpu", "1", "", on_gpu);
  EXPECT_THAT(run(pull_request), mentions("exit 1", "nothing on the GPU was compared"));
}

TEST_F(a_gate, passes_a_new_benchmark_and_calibrates_it_at_night) {
  takes("a", "1");
  calibrate();
  takes("b", "1");
  EXPECT_THAT(run(pull_request), mentions("exit 0", "Without a baseline: 1"));
  EXPECT_THAT(run(nightly), mentions("exit 0", "b: it had no baseline, and is seeded from 3 runs"));
  takes("b", "2");
  EXPECT_THAT(run(pull_request), mentions("exit 1", "REGRESSION: b"));
}

TEST_F(a_gate, fails_at_night_on_a_new_benchmark_that_is_too_noisy_to_seed) {
  takes("a", "1");
  calibrate();
  takes("b", "$(echo x >> count; wc -l < count)");
  EXPECT_THAT(run(nightly), mentions("exit 3", "INCONCLUSIVE: b", "disagree"));
  EXPECT_THAT(perflane({"report", "--markdown", "-"}).output, mentions("INCONCLUSIVE", "disagree"));
  decide({"mute", "^b$", "--until", "2999-01-31"});
  EXPECT_THAT(run(nightly), HasSubstr("exit 0"));
}

TEST_F(a_gate, takes_a_name_for_a_pattern_though_a_folder_of_sources_has_it) {
  takes("a", "1");
  calibrate();
  takes("a", "2");
  folder.write("a/kernel.cu", "");
  auto const accepted = execute({"env", "-C", folder.path(), built_command, "baseline", "accept",
                                 "a", "--runs=2", "--reason=x"});
  EXPECT_THAT(accepted, exits_with(0));
  EXPECT_THAT(run(), mentions("exit 0", "Passed: 1"));
}

TEST_F(a_gate, is_muted_until_the_date_given_however_far_off) {
  takes("a", "1");
  calibrate();
  takes("a", "2");
  for (auto const& [date, end] :
       {std::pair{"2999-01-31", "2999-02-01T00:00"}, {"9999-12-31", "9999-12-31T23:59"}}) {
    decide({"mute", "^a$", "--until", date});
    EXPECT_THAT(perflane({"baseline", "show"}).output, mentions(end));
    EXPECT_THAT(run(), HasSubstr("exit 0"));
  }
}

TEST_F(a_gate, misses_a_gpu_that_has_gone_until_its_benchmarks_are_retired) {
  plug_in("NVIDIA GB10");
  takes("host", "1");
  takes("gpu", "1", "", on_gpu);
  calibrate();
  set_probe(R"(echo '{"gpus": [], "error": {"name": "cudaErrorNoDevice", "message": "none"}}')");
  settings["CUDA_VISIBLE_DEVICES"] = "";
  EXPECT_THAT(run(), mentions("exit 1", "gpu: has a baseline on this machine, but skipped"));
  EXPECT_THAT(ending(ctest({})), mentions("exit 8", "lane.was_measured (Failed)"));
  decide({"retire", "^gpu$"});
  EXPECT_THAT(run(), HasSubstr("exit 0"));
}

TEST_F(a_gate, misses_a_removed_config_but_not_one_that_was_left_out) {
  takes("a", "1");
  takes("b", "1");
  calibrate();
  EXPECT_THAT(ending(perflane({"run", "^a$"}, pull_request)), HasSubstr("exit 0"));
  EXPECT_THAT(ending(ctest({"-R", "^a$"}, pull_request)), HasSubstr("exit 0"));

  fs::remove(folder / "configs/b.json");
  EXPECT_THAT(run(), HasSubstr("exit 0"));
  EXPECT_THAT(ending(ctest({})), HasSubstr("exit 0"));
  for (auto origin : {pull_request, nightly}) {
    auto const* const error = "b: has a baseline on this machine, but its config is gone";
    EXPECT_THAT(run(origin), mentions("exit 1", error));
    EXPECT_THAT(ending(perflane({"run", "^a$"}, origin)), mentions("exit 1", error));
    EXPECT_THAT(ending(ctest({}, origin)), mentions("exit 8", "lane.was_measured (Failed)"));
    origin["PERFLANE_REQUIRE_BASELINE"] = "0";
    EXPECT_THAT(run(origin), HasSubstr("exit 0"));
  }
  auto labelled = pull_request;
  labelled["BUILDKITE_PULL_REQUEST_LABELS"] = "perf-accepted";
  EXPECT_THAT(run(labelled), HasSubstr("exit 0"));
  decide({"retire", "^b$"});
  EXPECT_THAT(run(nightly), HasSubstr("exit 0"));
}

TEST_F(a_gate, misses_a_renamed_config_only_if_it_leaves_its_baseline_behind) {
  takes("a", "1");
  takes("command", "1");
  add_config("worker");
  calibrate();
  fs::remove(folder / "configs/worker.json");
  add_config("renamed", R"({"variant_id": "worker"})");
  EXPECT_THAT(ending(perflane({"run", "^a$"}, pull_request)), HasSubstr("exit 0"));

  fs::remove(folder / "configs/command.json");
  takes("other", "3");
  EXPECT_THAT(run(pull_request), mentions("exit 1", "command: has a baseline", "config is gone"));
}

TEST_F(a_gate, wants_a_workload_that_is_not_built_to_be_switched_off) {
  takes("a", "1");
  add_config("b", R"({"workload_id": "exotic"})");
  folder.write("workers/perflane-exotic.unbuilt.json",
               R"({"workloads": ["exotic"], "family": "exotic", "needs": "X", "library": "x"})");
  variables const guard{{"PERFLANE_LANE", "cpu"}};
  EXPECT_THAT(run(), HasSubstr("exit 0"));
  EXPECT_THAT(run(guard), mentions("exit 1", "b: is due in lane cpu, but not built"));
  folder.write("workers/x.off", "");
  EXPECT_THAT(run(guard), HasSubstr("exit 0"));
}

TEST_F(a_gate, fails_what_it_once_ran_and_cannot_now_unless_that_is_muted) {
  takes("a", "1");
  takes("b", "1");
  calibrate();
  add_config("b", R"({"workload_id": "exotic"})");
  folder.write("workers/perflane-exotic.unbuilt.json",
               R"({"workloads": ["exotic"], "family": "exotic", "needs": "X"})");
  EXPECT_THAT(run(), mentions("exit 1", "b: has a baseline on this machine, but skipped"));
  decide({"mute", "^b$", "--until", "2999-01-31"});
  EXPECT_THAT(run({{"PERFLANE_LANE", "cpu"}}), HasSubstr("exit 0"));
}

TEST_F(a_gate, fails_a_pull_request_that_gets_round_its_baseline_without_the_label) {
  takes("a", "1");
  takes("b", "1");
  calibrate();
  auto labelled = pull_request;
  labelled["BUILDKITE_PULL_REQUEST_LABELS"] = "docs,perf-accepted";
  for (
      auto const& [fields, patch] : std::vector<std::pair<std::string, std::string>>{
          {"", R"({"benchmark_version": 2})"},
          {R"("engine": "fastvideo", "software_profile": {"torch": "3"},)", "{}"},
          {"", R"({"run_config": {"tier": "nightly"}})"},
          {"", R"({"regression_thresholds": {"time_s": {"gated": false}}})"},
          {R"("configured_limits": {"regression_thresholds": {"time_s": {"threshold_absolute": 9}}},)",
           "{}"}}) {
    takes("a", "3", fields, patch);
    EXPECT_THAT(run(pull_request), HasSubstr("exit 1")) << fields << patch;
    EXPECT_THAT(ending(ctest({}, pull_request)), HasSubstr("exit 8")) << fields << patch;
    EXPECT_THAT(run(labelled), HasSubstr("exit 0")) << fields << patch;
  }
}

TEST_F(a_gate, takes_a_label_on_buildkite_for_one_commit) {
  takes("a", "1");
  calibrate();
  takes("a", "2");
  auto build = pull_request;
  build["BUILDKITE_PULL_REQUEST_LABELS"] = "perf-accepted";
  build["BUILDKITE_SOURCE"] = "webhook";
  EXPECT_THAT(run(build), mentions("exit 1", "add the label perf-accepted:1111111111"));
  build["BUILDKITE_SOURCE"] = "ui";
  EXPECT_THAT(run(build), mentions("exit 0", "let through by the label"));
  build["BUILDKITE_COMMIT"] = "2222222222";
  EXPECT_THAT(run(build), HasSubstr("exit 1"));
  build["BUILDKITE_PULL_REQUEST_LABELS"] = "perf-accepted:1111111";
  EXPECT_THAT(run(build), HasSubstr("exit 1"));
  build["BUILDKITE_PULL_REQUEST_LABELS"] = "perf-accepted:2222222";
  EXPECT_THAT(run(build), HasSubstr("exit 0"));
}

TEST_F(a_gate, is_muted_until_a_date_but_never_for_a_wrong_output) {
  takes("a", "1");
  calibrate();
  takes("a", "2");
  decide({"mute", "^a$", "--until", "2999-01-31"});
  EXPECT_THAT(run(nightly), mentions("exit 0", "a mute until 2999-02-01T00:00", "agreed"));
  EXPECT_THAT(perflane({"baseline", "show"}).output, mentions("muted until", "1 s"));
  takes("a", "1", R"("output_check": {"passed": false, "detail": "no"},)");
  EXPECT_THAT(run(), mentions("exit 1", "WRONG_OUTPUT"));
  takes("a", "2");
  decide({"mute", "^a$", "--until", "2001-01-01"});
  EXPECT_THAT(run(), mentions("exit 1", "REGRESSION"));
}

TEST_F(a_gate, exports_what_a_label_or_a_mute_lets_through_as_a_skip) {
  auto const junit_after = [&](variables const& origin) {
    EXPECT_THAT(run(origin), HasSubstr("REGRESSION"));
    return perflane({"export", "--junit", "-"}).output;
  };
  takes("a", "1");
  calibrate();
  takes("a", "2");
  EXPECT_THAT(junit_after({}), HasSubstr(R"(failures="1" errors="0" skipped="0")"));
  auto labelled = pull_request;
  labelled["BUILDKITE_PULL_REQUEST_LABELS"] = "perf-accepted";
  auto const* const skipped = R"(failures="0" errors="0" skipped="1")";
  EXPECT_THAT(junit_after(labelled), mentions(skipped, "REGRESSION, let through by the label"));
  decide({"mute", "^a$", "--until", "2999-01-31"});
  EXPECT_THAT(junit_after({}), mentions(skipped, "REGRESSION, let through by a mute"));
}

TEST_F(a_gate, shows_a_retired_benchmark_nowhere_until_it_runs_again) {
  auto const views_with = [&](char const* id) {
    return std::ranges::count_if(
        std::vector<std::vector<std::string>>{{"export", "--junit", "-"},
                                              {"export", "--prometheus", "-"},
                                              {"report", "--markdown", "-"},
                                              {"report", "--html", "-"},
                                              {"platforms", "cpu", "here", "--json"}},
        [&](auto const& view) { return perflane(view).output.find(id) != std::string::npos; });
  };
  takes("still-here", "1");
  takes("old-kernel", "1");
  calibrate();
  ASSERT_THAT(run(), HasSubstr("exit 0"));
  EXPECT_EQ(views_with("old-kernel"), 5);
  decide({"retire", "^old-kernel$"});
  EXPECT_EQ(views_with("old-kernel"), 0);
  EXPECT_EQ(views_with("still-here"), 5);
  ASSERT_THAT(run(), HasSubstr("exit 0"));
  EXPECT_EQ(views_with("old-kernel"), 5);
}

TEST_F(a_gate, still_exports_a_benchmark_from_a_lane_in_which_it_is_not_retired) {
  takes("a", "1");
  calibrate();
  plug_in("NVIDIA GB10");
  ASSERT_THAT(run(), HasSubstr("exit 0"));
  decide({"retire", "^a$", "--lane", "gb10"});
  EXPECT_THAT(perflane({"export", "--junit", "-"}).output,
              testing::AllOf(HasSubstr(R"(name="cpu")"), Not(HasSubstr(R"(name="gb10")"))));
}

TEST_F(a_gate, refuses_a_decision_that_it_cannot_carry_out) {
  takes("a", "1");
  calibrate();
  auto const refusal = [&](std::vector<std::string> arguments, variables const& extra = {}) {
    arguments.insert(arguments.begin(), "baseline");
    arguments.insert(arguments.end(), {"--reason", "x"});
    return ending(perflane(arguments, extra));
  };
  EXPECT_THAT(refusal({"mute", "a", "--until", "2027-02-30"}), mentions("exit 2", "write a date"));
  EXPECT_THAT(refusal({"retire", "^b$"}), mentions("exit 2", "no benchmark"));
  EXPECT_THAT(refusal({"retire", "a"}, pull_request), mentions("exit 2", "pull request"));
  auto const local = folder.write("local.json", perflane({"run", "--json"}).output);
  EXPECT_THAT(refusal({"withdraw", local}), mentions("exit 2", "no part of a baseline"));
}

TEST_F(a_gate, takes_back_an_accept_by_its_name_or_its_file) {
  takes("a", "1");
  calibrate();
  takes("a", "2");
  for (bool const by_file : {false, true}) {
    auto const accepted = perflane({"baseline", "accept", "^a$", "--reason", "x", "--json"});
    ASSERT_EQ(accepted.as_json().size(), 3) << accepted.text();
    EXPECT_THAT(run(), HasSubstr("exit 0"));
    decide({"withdraw", by_file ? folder.write("accepted.json", accepted.output) : "^a$"});
    EXPECT_THAT(run(), mentions("exit 1", "baseline of 1 s"));
  }
}

TEST_F(a_gate, makes_no_baseline_of_what_is_muted_or_has_lost_its_own) {
  takes("a", "1");
  takes("b", "1");
  calibrate();
  takes("a", "2");
  decide({"mute", "^a$", "--until", "2999-01-31"});
  EXPECT_THAT(perflane({"baseline", "accept", "^a$", "--only-failed", "--reason=x"}).output,
              HasSubstr("is muted"));
  decide({"withdraw", "^b$"});
  EXPECT_THAT(run(nightly), mentions("exit 1", "INFRA_ERROR: b", "was withdrawn"));
}

TEST_F(a_gate, in_pairs_needs_two_sides_and_something_on_both) {
  auto const ab = [&](char const* head, variables const& extra = {}) {
    return ending(perflane({"ab", folder / "base", folder / head, "--configs", "perf"}, extra));
  };
  takes("a", "1", "", "{}", "base/perf");
  settings["PERFLANE_CONFIGS"] = "";
  EXPECT_THAT(ab("base/../base"), mentions("exit 2", "the same code"));
  takes("a", "3", "", R"({"benchmark_version": 2})", "head/perf");
  EXPECT_THAT(ab("head"), mentions("exit 1", "nothing was compared"));
  takes("b", "1", "", "{}", "base/perf");
  takes("b", "1", "", "{}", "head/perf");
  EXPECT_THAT(ab("head"), HasSubstr("exit 0"));
  EXPECT_THAT(ab("head", pull_request), mentions("exit 1", "RECIPE_MISMATCH: a"));
}

}  // namespace
}  // namespace perflane::test
