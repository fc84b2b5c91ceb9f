// `-- COMMAND` for `ab`, `bisect` and `explain`, in a checkout with no config.

#include "git_project.hpp"

namespace perflane::test {
namespace {

/// HEAD costs 20% more than the tag `good`.
class a_project_without_configs : public a_git_project {
 protected:
  a_project_without_configs() {
    settings.erase("PERFLANE_CONFIGS");
    fs::remove_all(folder / "project/perf");
    folder.write("project/bench/both.sh", R"sh(
      printf '[%s, %s]' "$(sh ../time.sh ../cost)" "$(sh ../time.sh one | sed 's/"a"/"b[1]"/')")sh");
    folder.write("project/bench/one", "1");
    mark_good_and_slow_down();
  }

  void mark_good_and_slow_down() const {
    commit("1");
    git({"tag", "--force", "good"});
    commit("1.2");
  }

  [[nodiscard]] command_result ab(std::vector<std::string> arguments,
                                  std::string const& head = "HEAD") const {
    arguments.insert(arguments.begin(), {"ab", "good", head, "--json", "--max-pairs=3"});
    return gate(arguments);
  }

  /// Each result's id with its status.
  static variables verdicts_of(command_result const& result) {
    variables all;
    for (auto const& run : result.output.empty() ? json::array() : result.as_json()) {
      all[run.at("model_id").get<std::string>()] = run.at("comparison_status");
    }
    return all;
  }

  variables const a_is_slower{{"command/a", "REGRESSION"}};
};

TEST_F(a_project_without_configs, ab_takes_a_time_limit_with_or_without_a_unit) {
  for (auto const* const limit : {"--time-limit=1h", "--time-limit=600"}) {
    EXPECT_THAT(ab({limit, "--", "sh", "time.sh", "cost"}).errors, mentions("REGRESSION")) << limit;
  }
  auto const refused = ab({"--time-limit=soon", "--", "true"});
  EXPECT_THAT(refused, exits_with(2));
  EXPECT_THAT(refused.errors, mentions("--time-limit is \"soon\""));
}

TEST_F(a_project_without_configs, results_may_be_written_or_printed) {
  EXPECT_EQ(verdicts_of(ab({"--", "sh", "-c", "sh time.sh cost >$0", "{results}"})), a_is_slower);
  EXPECT_EQ(verdicts_of(ab({"--results=out", "--", "sh", "-c", "sh time.sh cost >out"})),
            a_is_slower);
  EXPECT_EQ(verdicts_of(ab({"--", "sh", "time.sh", "cost"})), a_is_slower);
  EXPECT_EQ(git({"status", "--porcelain"}), "");
}

TEST_F(a_project_without_configs, a_secret_reaches_the_command_and_no_record) {
  settings["MY_TOKEN"] = "hunter2-is-long";
  auto const result = ab({"--", "sh", "-c", R"(test "$0" = "--key=$MY_TOKEN" && sh time.sh cost)",
                          "--key=hunter2-is-long"});
  EXPECT_EQ(verdicts_of(result), a_is_slower);
  EXPECT_THAT(result.text(), Not(mentions("hunter2")));
}

TEST_F(a_project_without_configs, a_harness_is_not_gated_on_its_wall_time) {
  auto const result = ab({"--", PLAIN_CASES});
  EXPECT_THAT(result, exits_with(2));
  EXPECT_THAT(result.errors, mentions("add --benchmark_format=json"));
}

TEST_F(a_project_without_configs, any_other_command_is_timed_whole_with_its_words_as_they_are) {
  auto const log = folder / "words";
  auto const result = ab({"--margin=9999%", "--", "sh", "-c", R"(echo "$@" | tee "$0")", log,
                          "[a,b]", "--json", "--", "{x}"});
  EXPECT_THAT(result.errors, mentions("Gating the command's wall time"));
  EXPECT_TRUE(verdicts_of(result).contains("command"));
  EXPECT_EQ(read_system_file(log), "[a,b] --json -- {x}");
}

TEST_F(a_project_without_configs, a_pattern_picks_among_the_results_from_a_subfolder) {
  work_in("project/bench");
  for (auto const* const pattern : {"^a$", "^command/a$"}) {
    EXPECT_EQ(verdicts_of(ab({pattern, "--", "sh", "both.sh"})), a_is_slower);
  }
  EXPECT_THAT(ab({"command/b[1]", "--", "sh", "both.sh"}, "."), exits_with(0));
  EXPECT_THAT(ab({"^z$", "--", "sh", "both.sh"}), exits_with(1));
  EXPECT_THAT(ab({"^z$", "--", "true"}), exits_with(2));
}

TEST_F(a_project_without_configs, an_absolute_path_leads_to_each_sides_own_file) {
  auto const top = fs::canonical(folder / "project");
  EXPECT_EQ(verdicts_of(ab({"--", "sh", "time.sh", top / "cost"})), a_is_slower);
  folder.write("project/out", "3");  // Git ignores it, so it is data that serves both.
  EXPECT_THAT(ab({"--", "sh", "time.sh", top / "out"}), exits_with(0));
}

TEST_F(a_project_without_configs, python_imports_each_sides_package_from_any_folder) {
  folder.write("project/pyproject.toml", "");
  mark_good_and_slow_down();
  work_in("project/bench");
  EXPECT_EQ(verdicts_of(ab({"--", "sh", "-c", R"(sh ../time.sh "${PYTHONPATH##*:}/cost")"})),
            a_is_slower);
}

TEST_F(a_project_without_configs, a_cmake_build_is_made_for_each_side_from_any_folder) {
  folder.write("project/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.25)
    project(p NONE)
    configure_file(cost built COPYONLY))");
  mark_good_and_slow_down();
  folder.write("project/cost", "1");
  ASSERT_THAT(in_project({"cmake", "-B", "build"}), exits_with(0));
  folder.write("project/cost", "1.3");
  work_in("project/bench");
  EXPECT_EQ(verdicts_of(ab({"--", "sh", "../time.sh", "../build/built"}, ".")), a_is_slower);
  work_in("project/build");
  EXPECT_EQ(verdicts_of(ab({"--", "sh", "../time.sh", "built"})), a_is_slower);
}

TEST_F(a_project_without_configs, what_a_side_lacks_is_named) {
  EXPECT_THAT(ab({"--", "./made"}).errors, mentions("has no ./made; commit it"));
  folder.write("project/new/file", "");
  work_in("project/new");
  EXPECT_THAT(ab({"--", "true"}, ".").errors, mentions("lacks the working folder"));
  EXPECT_THAT(ab({"--"}), exits_with(2));
  EXPECT_THAT(ab({"--configs=perf", "--", "true"}), exits_with(2));
}

TEST_F(a_project_without_configs, the_advice_repeats_the_command_and_bisect_takes_it) {
  commit("1.2");
  auto const advice = gate({"ab", "good", "HEAD", "--max-pairs=3", "--", "sh", "time.sh", "cost"},
                           {{"PERFLANE_EXPLAIN", "0"}});
  EXPECT_THAT(advice.output, mentions("`perflane explain good HEAD -- sh time.sh cost`"));
  auto const found =
      gate({"bisect", "good", "main", "--json", "--max-pairs=3", "--", "sh", "time.sh", "cost"});
  ASSERT_THAT(found, exits_with(0));
  EXPECT_EQ(found.as_json()["commit"], git({"rev-parse", "HEAD^"}));
}

}  // namespace
}  // namespace perflane::test
