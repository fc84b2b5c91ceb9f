// Pairs decide a change that has a base, and name the cause of an alarm on scheduled main.

#include "git_project.hpp"

namespace perflane::test {
namespace {

class a_calibrated_project : public a_git_project {
 protected:
  void SetUp() override { ASSERT_THAT(gate({"calibrate"}), exits_with(0)); }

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
  variables const unbuildable{{"PERFLANE_BUILD_COMMAND", "false"}};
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
  EXPECT_THAT(result.errors, mentions("would give BASE the file cost of HEAD's checkout"));
  EXPECT_THAT(gate({"run", "--base=."}).errors, mentions("this very code"));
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
  auto const unbuilt = nightly({{"TODAY", "1.3"}, {"PERFLANE_BUILD_COMMAND", "false"}});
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
