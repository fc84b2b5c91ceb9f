// Pairs decide a change that has a base, and name the cause of an alarm on scheduled main.

#include "git_project.hpp"

namespace perflane::test {
namespace {

/// A build command that fails in the cache of revisions.
constexpr char const* builds_only_head = "! pwd -P | grep -q /revisions/";

class a_calibrated_project : public a_git_project {
 protected:
  void SetUp() override { ASSERT_THAT(gate({"calibrate", "--runs=5"}), exits_with(0)); }

  [[nodiscard]] command_result against_parent(variables const& extra = {}) const {
    return gate({"run", "--base", "HEAD^", "--json"}, extra);
  }

  [[nodiscard]] command_result nightly(variables extra = {}) const {
    extra["PERF_RUN_SOURCE"] = "scheduled_main";
    return gate({"run", "--json"}, extra);
  }

  /// Has the seeds run on five days, two apart.
  void age_the_history() const {
    int day = 10;
    for (auto const& file : find_json_files(folder / "store")) {
      if (auto run = json::parse(read_file(file, 1U << 20U)); run.contains("baseline_seed")) {
        run["baseline_seed_source_timestamp"] = fmt::format("2026-01-{}T10:00:00+00:00", day += 2);
        write_output(file, run.dump());
      }
    }
  }
};

TEST_F(a_calibrated_project, two_percent_fails_though_the_history_is_too_young_to_tell) {
  commit("1.02");
  EXPECT_THAT(gate({"run"}), exits_with(0));
  auto const paired = against_parent();
  EXPECT_THAT(paired, exits_with(1));
  EXPECT_EQ(paired.as_json().at(0)["paired"]["base_commit"], git({"rev-parse", "HEAD^"}));

  auto const tests = in_project({CTEST_COMMAND, "--test-dir", folder / "build", "-L", "cpu"},
                                {{"PERFLANE_BASE", "HEAD^"}});
  EXPECT_NE(tests.exit_code, 0);
  EXPECT_THAT(tests.text(), mentions("REGRESSION: a: over 9 pairs", "2.00% worse"));
}

TEST_F(a_git_project, may_not_run_an_installed_copy_of_its_program_on_both_sides) {
  for (auto const* const file : {"project/tools/bench", "installed/bench"}) {
    folder.write(file, "#!/bin/sh\nsh time.sh cost");
    fs::permissions(folder / file, fs::perms::owner_all);
  }
  settings["PATH"] = fmt::format("{}:{}", folder / "installed", settings["PATH"]);
  configure("", R"({"params": {"command": ["bench"]}})");
  commit("1");
  commit("2");
  auto const result = gate({"run", "--base", "HEAD^"});
  EXPECT_THAT(result, exits_with(1));
  EXPECT_THAT(result.text(), mentions("installed copy of", "tools/bench"));
}

TEST_F(a_git_project, does_not_take_another_project_for_its_base_before_adoption) {
  folder.write("other/main.c", "");
  git({"init"}, "other");
  variables const pull_request{{"PERF_RUN_SOURCE", "pr"}};
  auto const result = gate({"run", "--base", folder / "other"}, pull_request);
  EXPECT_THAT(result, exits_with(2));
  EXPECT_THAT(result.errors, mentions("does not look like this project"));
  fs::rename(folder / "other/main.c", folder / "other/cost");
  EXPECT_THAT(gate({"run", "--base", folder / "other"}, pull_request), exits_with(0));
}

TEST_F(a_calibrated_project, a_change_is_blamed_neither_for_main_nor_for_the_weather) {
  commit("1");
  EXPECT_THAT(gate({"run"}, {{"TODAY", "1.5"}}), exits_with(1));
  EXPECT_THAT(against_parent({{"TODAY", "1.5"}}), exits_with(0));
  commit("3");
  commit("3");
  auto const innocent = against_parent();
  EXPECT_THAT(innocent, exits_with(0));
  EXPECT_THAT(innocent.errors, mentions("already slow on main", "is 3 s", "baseline's 1 s"));
  commit("3.3");
  EXPECT_THAT(against_parent().errors, mentions("REGRESSION", "10.00% worse", "already slow"));
}

TEST_F(a_calibrated_project, a_change_may_not_lose_what_main_has_gained_since_the_baseline) {
  age_the_history();
  commit("0.6");
  EXPECT_THAT(against_parent().errors, mentions("gain: a: ", "40.0% better", "baseline accept"));
  commit("0.9");
  EXPECT_THAT(against_parent(), exits_with(1));
}

TEST_F(a_calibrated_project, earned_limits_spare_a_pair_and_its_build_unless_always_is_asked_for) {
  age_the_history();
  commit("1.011");
  variables const unbuildable{{"PERFLANE_BUILD_COMMAND", builds_only_head}};
  auto const spared = against_parent(unbuildable);
  EXPECT_THAT(spared, exits_with(0));
  EXPECT_FALSE(spared.as_json().at(0).contains("paired"));
  EXPECT_THAT(gate({"run", "--base=HEAD^", "--pair=always"}).output, mentions("REGRESSION"));
  EXPECT_THAT(gate({"run", "--base=HEAD^", "--pair=never"}), exits_with(2));
  EXPECT_THAT(gate({"run", "--pair=always"}).errors, mentions("give --base"));
}

TEST_F(a_calibrated_project, a_static_limit_needs_no_pair) {
  configure("cost", R"({"thresholds": {"default": {"max_time_s": 2}}})");
  commit("3");
  commit("3");
  auto const result = against_parent();
  EXPECT_THAT(result, exits_with(1));
  EXPECT_FALSE(result.as_json().at(0).contains("paired"));
}

TEST_F(a_calibrated_project, a_looser_config_fails_against_the_base_under_run_too) {
  configure("cost", R"({"regression_thresholds": {"time_s": {"threshold_percent": 0.5}}})");
  commit("1");
  auto const result = against_parent();
  EXPECT_THAT(result, exits_with(1));
  EXPECT_THAT(result.errors, mentions("a: this change loosens the gate", "to 50%"));
}

TEST_F(a_calibrated_project, a_base_that_would_run_the_changes_own_files_is_refused) {
  configure(folder / "project/cost", R"({"benchmark_version": 2})");
  commit("1");
  commit("2");
  auto const result = against_parent();
  EXPECT_THAT(result, exits_with(1));
  EXPECT_THAT(result.errors, mentions("would give BASE a path into HEAD's checkout"));
  EXPECT_THAT(gate({"run", "--base=."}).errors, mentions("this very code"));
}

TEST_F(a_git_project, variables_that_lead_into_the_checkout_lead_the_base_into_its_own) {
  configure("{env:WORKSPACE}/cost");
  commit("1");
  commit("2");
  EXPECT_THAT(
      gate({"run", "--base=HEAD^"}, {{"WORKSPACE", fs::canonical(folder / "project")}}).output,
      mentions("2 s against 1 s in BASE"));
}

TEST_F(a_git_project, a_python_base_imports_its_own_package_and_not_the_installed_one) {
  configure("", R"({"params": {"command": ["python3", "bench/main.py"]}})");
  folder.write("project/bench/main.py", R"py(import os, sys
sys.path.append(os.environ["HOME"] + "/installed")
import pkg
os.execvp("sh", ["sh", "time.sh", pkg.__path__[0] + "/cost"]))py");
  folder.write("home/installed/pkg/__init__.py", "");
  folder.write("home/installed/pkg/cost", "1");
  folder.write("project/pyproject.toml", "[tool.setuptools.packages.find]\nwhere = [\"code\"]");
  folder.write("project/src/kernel.cu", "");
  for (std::string const home : {"src", ".", "python", "code"}) {
    auto const package = "project/" + home + "/pkg";
    folder.write(package + "/__init__.py", "");
    for (auto const* const cost : {"3", "4"}) {
      folder.write(package + "/cost", cost);
      commit("1");
    }
    for (auto const* const build : {"", "true"}) {
      EXPECT_THAT(gate({"ab", "HEAD^", ".", "--max-pairs=3"},
                       {{"PERFLANE_BUILD_COMMAND", build}, {"PYTHONDONTWRITEBYTECODE", "1"}})
                      .output,
                  mentions("4 s against 3 s in BASE"))
          << home;
    }
    if (home == "code") {
      EXPECT_THAT(gate({"run", "--base=HEAD^"}).output, mentions("4 s against 3 s in BASE"));
    }
    fs::remove_all(folder / package);
  }
}

TEST_F(a_git_project, a_cold_first_start_of_the_base_is_in_no_pair) {
  configure("", R"({"params": {"command": ["sh", "warms.sh"]}})");
  folder.write("project/warms.sh", "mkdir build && export TODAY=4; sh time.sh cost");
  commit("1");
  commit("1");
  EXPECT_EQ(gate({"run", "--base=HEAD^", "--json"}).as_json().at(0)["paired"]["base_values"],
            (json{{"time_s", {1, 1, 1}}}));
}

TEST_F(a_git_project, a_base_is_found_under_its_old_folder_of_configs_or_by_its_build_folder) {
  git({"clone", ".", "../base"});
  git({"mv", "perf", "bench"});
  commit("2");
  settings["PERFLANE_CONFIGS"] = "bench";
  EXPECT_THAT(gate({"run", "--base=HEAD^"}).output, mentions("2 s against 1 s in BASE"));

  folder.write("base/CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)");
  ASSERT_THAT(in_project({"cmake", "-S", "../base", "-B", "../base/build"}), exits_with(0));
  EXPECT_THAT(gate({"run", "--base=../base/build"}).output, mentions("2 s against 1 s in BASE"));
}

TEST_F(a_calibrated_project, a_commit_that_is_its_own_base_does_not_overrule_history) {
  commit("2");
  EXPECT_THAT(gate({"run", "--base=main"}), exits_with(1));
}

TEST_F(a_git_project, a_change_is_not_blamed_for_a_result_or_a_recipe_that_main_changed) {
  auto const give = [&](std::string const& names) {
    folder.write("project/each.sh", fmt::format(R"sh(printf '['; comma=
      for name in {}; do printf "$comma"; sh time.sh cost | sed "s/\"a\"/\"$name\"/"; comma=,; done
      printf ']')sh",
                                                names));
    commit("1");
  };
  configure("", R"({"params": {"command": ["sh", "each.sh"]}})");
  give("x y");
  ASSERT_THAT(gate({"calibrate"}), exits_with(0));
  give("x");
  EXPECT_THAT(gate({"run", "--base=HEAD^"}).output, mentions("INFRA_ERROR", "no longer gives a/y"));
  variables const labelled{
      {"BUILDKITE_PULL_REQUEST", "1"},
      {"BUILDKITE_PULL_REQUEST_LABELS", "perf-accepted:" + git({"rev-parse", "HEAD"})}};
  EXPECT_THAT(gate({"run", "--base=HEAD^"}, labelled), exits_with(0));
  commit("1");
  EXPECT_THAT(gate({"run", "--base=HEAD^"}), exits_with(0));

  configure("", R"({"params": {"command": ["sh", "each.sh", "more"]}})");
  commit("1");
  EXPECT_THAT(gate({"run", "--base=HEAD^"}).output, mentions("RECIPE_MISMATCH"));
  commit("1");
  EXPECT_THAT(gate({"run"}).output, mentions("RECIPE_MISMATCH"));
  EXPECT_THAT(gate({"run", "--base=HEAD^"}), exits_with(0));
}

TEST_F(a_calibrated_project, an_alarm_is_not_paired_with_a_newer_run_that_holds_half_the_loss) {
  commit("1.035");
  ASSERT_EQ(nightly().as_json().at(0)["baseline_eligible"], true);
  commit("1.056");
  EXPECT_THAT(nightly().errors, mentions("REGRESSION", "5.60% worse", "cause is in the code"));
}

TEST_F(a_git_project, an_alarm_against_seeds_of_uncommitted_code_is_not_blamed_on_the_machine) {
  folder.write("project/cost", "0.7");
  EXPECT_EQ(gate({"calibrate", "--json"}).as_json().at(0)["commit_dirty"], true);
  commit("1");
  auto const result = gate({"run"}, {{"PERF_RUN_SOURCE", "scheduled_main"}});
  EXPECT_THAT(result, exits_with(1));
  EXPECT_THAT(result.output, mentions("its baseline is of uncommitted code"));
}

TEST_F(a_calibrated_project, an_alarm_on_main_is_traced_to_the_code) {
  auto const good = git({"rev-parse", "HEAD"});
  commit("1.3");
  auto const result = nightly();
  EXPECT_THAT(result, exits_with(1));
  EXPECT_THAT(result.errors, mentions("REGRESSION", good.substr(0, 12), "cause is in the code"));
  EXPECT_EQ(result.as_json().at(0)["paired"]["base_commit"], good);
}

TEST_F(a_calibrated_project, an_alarm_on_main_is_traced_to_the_machine_or_an_update) {
  commit("1");
  auto const weather = nightly({{"TODAY", "1.3"}});
  EXPECT_THAT(weather, exits_with(3));
  EXPECT_THAT(weather.errors, mentions("MACHINE_DEGRADED", "cause is the machine"));
  EXPECT_EQ(weather.as_json().at(0)["baseline_eligible"], false);

  auto const update = nightly({{"TODAY", "1.3"}, {"LIBRARY", "2"}});
  EXPECT_THAT(update, exits_with(1));
  EXPECT_THAT(update.errors, mentions("REGRESSION", "new software", "cause is the update"));
}

TEST_F(a_calibrated_project, an_alarm_stands_where_its_baselines_commit_cannot_be_paired) {
  commit("1");
  auto const unbuilt = nightly({{"TODAY", "1.3"}, {"PERFLANE_BUILD_COMMAND", builds_only_head}});
  EXPECT_THAT(unbuilt, exits_with(1));
  EXPECT_THAT(unbuilt.errors, mentions("REGRESSION", "could not be built"));

  git({"checkout", "--orphan=unrelated"});
  git({"commit", "--message=Another start"});
  auto const foreign = nightly({{"TODAY", "1.3"}});
  EXPECT_THAT(foreign, exits_with(1));
  EXPECT_THAT(foreign.errors, mentions("not in this checkout's history"));
}

}  // namespace
}  // namespace perflane::test
