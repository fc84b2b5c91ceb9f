// `perflane ci` for a project of commands, which has no build folder.

#include "git_project.hpp"

namespace perflane::test {
namespace {

class commands_in_ci : public a_git_project {
 protected:
  commands_in_ci() {
    settings.erase("PERFLANE_CONFIGS");
    settings["PERFLANE_LANE"] = "cpu";
    settings["PERFLANE_EXPLAIN"] = "0";
  }

  [[nodiscard]] command_result ci(std::vector<std::string> arguments, std::string const& event,
                                  variables extra = {}) const {
    arguments.insert(arguments.begin(), "ci");
    arguments.push_back("--out=" + folder / "results");
    extra.insert({{"GITHUB_ACTIONS", "true"},
                  {"GITHUB_EVENT_NAME", event},
                  {"GITHUB_REF_NAME", "main"},
                  {"GITHUB_REF", event == "pull_request" ? "refs/pull/1/merge" : ""}});
    return gate(arguments, extra);
  }

  [[nodiscard]] command_result pull_request(variables const& extra = {}) const {
    return ci({"--base=HEAD^1", "--retry-pause=0"}, "pull_request", extra);
  }

  [[nodiscard]] std::string summary() const {
    return read_system_file(folder / "results/summary.md");
  }
};

TEST_F(commands_in_ci, a_pull_request_is_paired) {
  commit("1.001");
  EXPECT_THAT(pull_request(), exits_with(0));
  commit("1.2");
  EXPECT_THAT(pull_request(), exits_with(1));
  EXPECT_THAT(summary(), mentions("perf-accepted"));
  EXPECT_FALSE(fs::exists(folder / "project/build"));
  // Its advice names sides, and no configs.
  EXPECT_THAT(gate({"ab", "HEAD^1", ".", "^a$", "--max-pairs=3"}).output, mentions("REGRESSION"));
}

TEST_F(commands_in_ci, what_goes_unjudged_fails) {
  commit("1");
  EXPECT_THAT(pull_request({{"PERFLANE_LANE", "h100"}}), exits_with(1));
  EXPECT_THAT(summary(), mentions("this machine is in lane cpu"));
  folder.write("project/perf/broken.json", "{");
  EXPECT_THAT(pull_request(), exits_with(1));
  EXPECT_THAT(summary(), mentions("broken.json"));
  fs::remove(folder / "project/perf/broken.json");
  configure("cost", R"({"run_config": {"tier": "nightly"}})");
  commit("1");
  EXPECT_THAT(pull_request(), exits_with(1));
  EXPECT_THAT(summary(), mentions("loosens the gate"));
}

TEST_F(commands_in_ci, a_second_folder_of_configs_does_not_hide_the_first) {
  git({"mv", "perf", "configs"});
  commit("1");
  configure("cost", R"({"benchmark_id": "b"})");
  commit("3");
  EXPECT_THAT(pull_request().errors, mentions("both perf/ and configs/"));
  auto const named = ci({"--base=HEAD^1", "--retry-pause=0", "--configs=perf"}, "pull_request");
  EXPECT_THAT(named, exits_with(1));
  EXPECT_THAT(summary(), mentions("loosens the gate"));
}

TEST_F(commands_in_ci, commands_do_not_stand_in_for_the_cases_of_a_cmake_project) {
  std::string const start = "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\n";
  folder.write("project/CMakeLists.txt", start + "if(BENCH)\ninclude(bench.cmake)\nendif()");
  folder.write("project/bench.cmake", "perflane_add_tests(TARGET t)");
  commit("1");
  auto const switched_off = pull_request();
  EXPECT_THAT(switched_off, exits_with(2));
  EXPECT_THAT(switched_off.errors, mentions("the option that they need"));

  for (auto const* const without_call : {"", "# perflane_add_tests(TARGET bench)\n"}) {
    folder.write("project/bench.cmake", "perflane_add_tests(TARGET t)");
    commit("1");
    folder.write("project/bench.cmake", without_call);
    commit("1");
    EXPECT_THAT(pull_request(), exits_with(1));
    EXPECT_THAT(summary(), mentions("is no longer called"));
  }
}

TEST_F(commands_in_ci, main_is_calibrated_gated_bisected_and_accepted) {
  configure("cost", R"({"run_config": {"tier": "nightly"}})");
  commit("1");
  EXPECT_THAT(ci({}, "schedule"), exits_with(1));  // Nothing was compared.
  ASSERT_THAT(ci({"calibrate", "--reason=new"}, "workflow_dispatch"), exits_with(0));
  EXPECT_THAT(ci({}, "schedule"), exits_with(0));
  commit("1.3");
  auto const slow = git({"rev-parse", "--short=7", "HEAD"});
  commit("1.3");
  EXPECT_THAT(ci({}, "schedule"), exits_with(1));
  EXPECT_THAT(summary(), mentions(slow));
  ASSERT_THAT(ci({"accept", "--reason=meant"}, "workflow_dispatch"), exits_with(0));
  EXPECT_THAT(ci({}, "schedule"), exits_with(0));
}

}  // namespace
}  // namespace perflane::test
