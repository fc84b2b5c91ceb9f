// `perflane bisect`, and the bisections of scheduled main.

#include "ci_sandbox.hpp"
#include "git_project.hpp"

namespace perflane::test {
namespace {

class a_slowed_project : public a_git_project {
 protected:
  a_slowed_project() { git({"tag", "good"}); }

  /// Commits these costs, each with itself as the subject, and gives the hashes.
  // NOLINTNEXTLINE(modernize-use-nodiscard): some calls are for their effect.
  std::vector<std::string> commit_each(std::vector<std::string> const& costs) const {
    std::vector<std::string> hashes;
    for (auto const& cost : costs) {
      folder.write("project/cost", cost);
      git({"add", "--all"});
      git({"commit", "--allow-empty", "--message=Cost " + cost});
      hashes.push_back(git({"rev-parse", "HEAD"}));
    }
    return hashes;
  }

  [[nodiscard]] command_result bisect(std::vector<std::string> options = {},
                                      variables const& extra = {}) const {
    options.insert(options.begin(), {"bisect", "good", "main", "--json", "--max-pairs=3"});
    return gate(options, extra);
  }

  static json steps_of(command_result const& result) {
    return result.as_json().at("benchmarks").at(0).at("slow_commits");
  }
};

TEST_F(a_slowed_project, both_steps_are_named_and_nothing_of_the_users_changes) {
  auto const commits = commit_each({"1", "1.1", "1.1", "1.1", "1.21", "1.21"});
  folder.write("project/cost", "7");
  auto const state = [&] {
    return git({"status", "--porcelain"}) + git({"worktree", "list"}) + git({"show-ref"}) +
           git({"reflog"});
  };
  auto const before = state();
  auto const result = bisect();
  ASSERT_THAT(result, exits_with(0));
  EXPECT_EQ(result.as_json()["commit"], commits[1]);
  ASSERT_EQ(steps_of(result).size(), 2);
  EXPECT_THAT(result.errors, mentions("10.0% worse since " + commits[4] + " Cost 1.21"));
  EXPECT_EQ(state(), before);
  EXPECT_FALSE(fs::exists(folder / "store"));
}

TEST_F(a_slowed_project, commits_that_do_not_build_or_run_stay_candidates) {
  configure("build/cost");
  commit("1");
  git({"tag", "--force", "good"});
  auto const commits = commit_each({"1", "unbuilt", "0", "1.2", "1.2"});
  auto const result =
      bisect({"--build-command=! grep unbuilt cost && mkdir build && cp cost build"});
  ASSERT_THAT(result, exits_with(0));
  EXPECT_EQ(result.as_json()["commit"], commits[3]);
  EXPECT_EQ(steps_of(result)[0]["untested"], (json{commits[1], commits[2]}));
  EXPECT_THAT(result.errors, mentions("or since " + commits[1], "does not build"));
}

TEST_F(a_slowed_project, a_merged_branch_is_searched_unless_the_merge_itself_is_slow) {
  git({"switch", "--create", "branch"});
  auto const commits = commit_each({"1", "1.2", "1.2"});
  git({"switch", "main"});
  commit_each({"1", "1"});
  git({"merge", "--no-edit", "branch"});
  EXPECT_EQ(bisect().as_json()["commit"], commits[1]);

  folder.write("project/cost", "2");
  git({"commit", "--all", "--amend", "--no-edit"});
  EXPECT_EQ(bisect().as_json()["commit"], git({"rev-parse", "HEAD"}));
}

TEST_F(a_slowed_project, an_interrupt_loses_no_comparison_and_leaves_no_half_build) {
  configure(
      "",
      R"({"params": {"command": ["sh", "-c", "printf . >>\"$HOME/tally\"; sh time.sh build/cost"]}})");
  commit("1");
  git({"tag", "--force", "good"});
  auto const commits = commit_each({"1", "1", "1.2", "1.20"});
  // The first build of the third commit stops half way, and has perflane interrupted.
  variables const built{{"PERFLANE_BUILD_COMMAND", R"sh(mkdir build || exit 0
    if grep -qx 1.2 cost && mkdir "$HOME/once"; then
      kill -INT $(cut -d' ' -f4 /proc/$PPID/stat); sleep 60
    fi; cp cost build)sh"}};
  auto const runs = [&] { return read_system_file(folder / "home/tally").size(); };
  auto const stopped = bisect({}, built);
  EXPECT_THAT(stopped, exits_with(3));
  EXPECT_EQ(stopped.as_json()["commit"], nullptr);
  EXPECT_EQ(stopped.as_json()["benchmarks"][0]["open"][0]["good"], commits[1]);

  auto const resumed = bisect({}, built);
  EXPECT_THAT(resumed, exits_with(0));
  EXPECT_EQ(resumed.as_json()["commit"], commits[2]);
  auto const in_two_parts = runs();
  EXPECT_THAT(bisect({}, built), exits_with(0));
  EXPECT_EQ(runs(), 2 * in_two_parts);
}

TEST_F(a_slowed_project, the_time_limit_ends_a_build) {
  commit_each({"1.2"});
  auto const result = bisect({"--time-limit=1s", "--build-command=sleep 1000"});
  EXPECT_THAT(result, exits_with(3));
  EXPECT_EQ(result.as_json()["stopped"], true);
}

TEST_F(a_slowed_project, a_config_that_was_never_committed_serves_every_commit) {
  git({"rm", "-r", "perf"});
  commit("1");
  git({"tag", "--force", "good"});
  auto const commits = commit_each({"1", "1.2", "1.2"});
  configure("cost");
  EXPECT_EQ(bisect().as_json()["commit"], commits[1]);
}

TEST_F(a_slowed_project, a_range_with_no_slowdown_or_a_bad_range_names_no_commit) {
  commit_each({"1.2", "1"});
  auto const level = bisect();
  EXPECT_THAT(level, exits_with(1));
  EXPECT_EQ(level.as_json()["commit"], nullptr);
  EXPECT_THAT(level.errors, mentions("a is not slower"));

  auto const refusal = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "bisect");
    auto const result = gate(arguments);
    EXPECT_THAT(result, exits_with(2));
    return result.text();
  };
  EXPECT_THAT(refusal({"main", "good"}), mentions("main is no ancestor of good"));
  EXPECT_THAT(refusal({"main", "HEAD"}), mentions("same commit"));
  EXPECT_THAT(refusal({"godo", "main"}), mentions("GOOD is \"godo\""));
  EXPECT_THAT(refusal({"good", "main", "zzz"}), mentions("no id or label matches"));
  EXPECT_THAT(refusal({"good", "main", "--build-command=false"}), mentions("does not build"));
  EXPECT_THAT(refusal({"good", "main", "--time-limit=soon"}), mentions("--time-limit is"));
}

class nightly_bisection : public in_ci {
 protected:
  void SetUp() override {
    configure("other");
    commit();
    ASSERT_THAT(by_hand({"calibrate", "--reason=start"}), exits_with(0));
    for (int i = 1; i <= 8; ++i) {
      folder.write("project/rate", i < 3 ? "100" : "80");
      git({"commit", "--all", "--allow-empty", fmt::format("--message=Change {}", i)});
    }
    culprit = trimmed(execute({"git", "-C", folder / "project", "rev-parse", "HEAD~5"}).output);
  }

  std::string culprit;
};

TEST_F(nightly_bisection, names_the_commit_in_the_records_and_the_issue_with_one_search) {
  auto const result = nightly();
  EXPECT_THAT(result, exits_with(1));
  for (auto const& run : {results().at(0), results().at(1), history().back()}) {
    EXPECT_EQ(run.at("slow_commits").at(0)["commit"], culprit);
    EXPECT_EQ(run.at("slow_commits").at(0)["subject"], "Change 3");
  }
  fs::create_directory(folder / "bin");
  fs::create_symlink(STAND_IN_GH, folder / "bin/gh");
  EXPECT_THAT(perflane({"ci", "issue", folder / "job/checkout/perflane-results",
                        "--repository=team/project"},
                       {{"PATH", folder / "bin:" + settings["PATH"]},
                        {"STAND_IN_GITHUB", folder.write("github.json", "{}")}}),
              exits_with(0));
  EXPECT_THAT(read_system_file(folder / "github.json"), mentions(culprit.substr(0, 7), "Change 3"));

  // The second benchmark goes straight to the first one's commit, and never halves the range.
  auto const halvings = [&](std::string const& id) {
    return std::ranges::count_if(split(result.errors, '\n'), [&](std::string const& line) {
      return line.starts_with(id + ", ") && line.find("(4 of 8 commits)") != std::string::npos;
    });
  };
  EXPECT_EQ(halvings("gemm"), 2);
  EXPECT_EQ(halvings("other"), 0);
}

TEST_F(nightly_bisection, that_fails_or_runs_out_of_time_changes_no_verdict) {
  auto const only_the_baseline_builds = [&](std::string const& otherwise,
                                            std::string const& limit) {
    auto const command = "if grep -q 80 rate && pwd -P | grep -q /revisions/; then " + otherwise +
                         "; fi; cmake -B build";
    EXPECT_THAT(
        job("main", {"--bisect-limit=" + limit, "--build-command=" + command}, github("schedule")),
        exits_with(1));
    EXPECT_EQ(results().at(0)["comparison_status"], "REGRESSION");
    EXPECT_FALSE(results().at(0).contains("slow_commits"));
    return artifact("lane.json");
  };
  EXPECT_THAT(only_the_baseline_builds("exit 1", "1h"),
              mentions("The bisection of `gemm` is incomplete", "the job's log says why"));
  EXPECT_THAT(only_the_baseline_builds("sleep 1000", "1s"),
              mentions("the time for bisecting ran out", "The time for bisecting had run out"));
}

}  // namespace
}  // namespace perflane::test
