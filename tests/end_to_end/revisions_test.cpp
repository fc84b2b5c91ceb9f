// Git revisions as sides: how they are checked out, built and cached.

#include "ab/revision_cache.hpp"
#include "git_project.hpp"

namespace perflane::test {
namespace {

class revisions : public a_git_project {
 protected:
  [[nodiscard]] command_result ab(std::string const& base, std::string const& head,
                                  variables const& extra = {}) const {
    return gate({"ab", base, head, "--configs=perf", "--max-pairs=3"}, extra);
  }

  /// A CMake project whose build writes a cost, and only with the option MEASURED.
  void write_cmake_project(char const* default_cost) const {
    folder.write("project/CMakeLists.txt", fmt::format(R"(
      cmake_minimum_required(VERSION 3.25)
      project(costly NONE)
      option(MEASURED "" OFF)
      file(WRITE "${{CMAKE_SOURCE_DIR}}/configured" "${{MEASURED}}")
      if(MEASURED)
        set(COST {} CACHE STRING "")
        file(STRINGS "${{FACTOR_FILE}}" factor)
        math(EXPR cost "${{COST}} * ${{factor}}")
        file(WRITE "${{CMAKE_BINARY_DIR}}/cost" "${{cost}}")
      endif())",
                                                       default_cost));
  }

  void configure_out() const {
    fs::remove_all(folder / "project/out");
    ASSERT_THAT(in_project({"cmake", "-B", "out", "-DMEASURED=ON",
                            "-DFACTOR_FILE=" + fs::canonical(folder / "project/cost").string()}),
                exits_with(0));
  }

  [[nodiscard]] std::size_t cached_count() const {
    fs::directory_iterator const entries{folder / "home/.cache/perflane/revisions"};
    return std::count_if(begin(entries), end(entries),
                         [](auto const& entry) { return entry.is_directory(); });
  }
};

TEST_F(a_git_project, ab_finds_the_configs_that_run_would_take) {
  commit("2");
  work_in("project/perf");
  settings.erase("PERFLANE_CONFIGS");
  EXPECT_THAT(gate({"ab", "HEAD^", "."}).output, mentions("2 s against 1 s in BASE"));

  work_in("project");
  git({"mv", "perf", "elsewhere"});
  commit("1");
  commit("3");
  EXPECT_THAT(gate({"ab", "HEAD^", "HEAD"}, {{"PERFLANE_CONFIGS", "elsewhere"}}).output,
              mentions("3 s against 1 s in BASE"));
}

TEST_F(revisions, are_sides_and_leave_the_users_checkout_as_it_was) {
  git({"branch", "perf"});  // A folder has this name too.
  commit("1.1");
  folder.write("project/cost", "0.9");
  auto const state = [&] {
    return git({"status", "--porcelain"}) + git({"worktree", "list"}) + git({"show-ref"});
  };
  auto const before = state();
  auto const committed = ab("perf", "HEAD");
  EXPECT_THAT(committed, exits_with(1));
  EXPECT_THAT(committed.text(), mentions("10.00% worse", "give . to measure your uncommitted"));
  EXPECT_THAT(ab("perf", ".").output, mentions("PASS", "10.00% better"));
  EXPECT_EQ(state(), before);
  EXPECT_THAT(ab("main", "HEAD").errors, mentions("are the same code"));
  EXPECT_THAT(ab("mian", "HEAD").errors, mentions("mian is no folder, program or git revision"));
}

TEST_F(revisions, are_built_once_by_the_build_command_and_only_a_few_are_kept) {
  configure("build/cost");
  commit("1");
  commit("1.1");
  variables const built{
      {"PERFLANE_BUILD_COMMAND", R"(mkdir build && cp cost build && printf . >>"$TALLY")"},
      {"TALLY", folder / "tally"}};
  EXPECT_THAT(ab("HEAD^", "HEAD", built).output, mentions("10.00% worse"));
  EXPECT_THAT(ab("HEAD", "HEAD^", built), exits_with(0));
  EXPECT_EQ(read_system_file(folder / "tally"), "..");

  for (std::size_t i = 0; i < most_cached_revisions; ++i) {
    commit("1");
    EXPECT_THAT(ab("HEAD^", "HEAD", built), exits_with(0));
  }
  EXPECT_EQ(cached_count(), most_cached_revisions);
  EXPECT_EQ(read_system_file(folder / "tally").size(), 2 + most_cached_revisions);
}

TEST_F(revisions, get_the_options_that_were_chosen_and_keep_their_own_defaults_and_files) {
  configure("out/cost");
  folder.write("project/.gitignore", "/out\n/configured\n");
  write_cmake_project("10");
  commit("2");
  write_cmake_project("11");
  commit("3");
  configure_out();
  auto const result = gate({"run", "--base=HEAD^"}, {{"PERFLANE_BUILD_FOLDER", "out"}});
  EXPECT_THAT(result, exits_with(1));
  EXPECT_THAT(result.output, mentions("33 s against 20 s in BASE"));
  EXPECT_EQ(read_system_file(folder / "project/configured"), "ON");
}

TEST_F(revisions, take_a_presets_options_from_their_own_preset_and_write_to_their_own_build) {
  configure("out/lib/cost");
  folder.write("project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
    project(costly NONE)
    math(EXPR cost "${FACTOR} ${EXTRA}")
    file(WRITE "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cost" "${cost}"))");
  auto const set_preset = [&](json options) {
    options["CMAKE_LIBRARY_OUTPUT_DIRECTORY"] = "${sourceDir}/out/lib";
    json const preset{
        {"name", "fast"}, {"binaryDir", "${sourceDir}/out"}, {"cacheVariables", options}};
    folder.write("project/CMakePresets.json", R"({"version": 4, "include": ["ci/fast.json"]})");
    folder.write("project/ci/fast.json",
                 json{{"version", 4}, {"configurePresets", {preset}}}.dump());
    commit("1");
  };
  set_preset({{"FACTOR", "10"}});
  set_preset({{"FACTOR", "20"}, {"EXTRA", "+ 1"}});
  ASSERT_THAT(in_project({"cmake", "--preset=fast"}), exits_with(0));
  EXPECT_THAT(gate({"run", "--base=HEAD^"}, {{"PERFLANE_BUILD_FOLDER", "out"}}).output,
              mentions("21 s against 10 s in BASE"));
  EXPECT_EQ(read_system_file(folder / "project/out/lib/cost"), "21");
}

TEST_F(revisions, take_the_given_variables_whatever_their_help_says) {
  configure("out/lib/cost");
  folder.write("project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
    project(costly NONE)
    if(CMAKE_LIBRARY_OUTPUT_DIRECTORY AND STAGE)
      configure_file(cost "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cost")
    endif())");
  commit("1");
  commit("2");
  folder.write("project/out/CMakeCache.txt",
               fmt::format("//As CMake 4 describes it\nCMAKE_LIBRARY_OUTPUT_DIRECTORY:PATH={0}\n"
                           "//And this\nSTAGE:UNINITIALIZED={0}\n",
                           (fs::canonical(folder / "project") / "out/lib").string()));
  ASSERT_THAT(in_project({"cmake", "-B", "out"}), exits_with(0));
  EXPECT_THAT(gate({"run", "--base=HEAD^"}, {{"PERFLANE_BUILD_FOLDER", "out"}}).output,
              mentions("2 s against 1 s in BASE"));
}

TEST_F(revisions, are_built_afresh_under_other_flags_and_after_a_kill) {
  configure("build/cost");
  commit("1");
  commit("1");
  auto const built_by = [&](char const* flags, char const* kills) {
    return ab("HEAD^", "HEAD",
              {{"PERFLANE_BUILD_COMMAND", R"(mkdir build || exit 0
                 if [ "$KILLS" ]; then kill -KILL $(cut -d' ' -f4 /proc/$PPID/stat); sleep 60; fi
                 echo "$CFLAGS" >build/cost)"},
               {"CFLAGS", flags},
               {"KILLS", kills}});
  };
  EXPECT_THAT(built_by("3", "yes").failure, mentions("signal 9"));
  EXPECT_THAT(built_by("3", "").output, mentions("PASS", "3 s"));
  EXPECT_THAT(built_by("2", "").output, mentions("PASS", "2 s"));
}

TEST_F(revisions, come_whole_from_a_partial_clone_and_without_its_password) {
  commit("2");
  commit("3");
  git({"config", "uploadpack.allowFilter", "true"});
  git({"clone", "--filter=blob:none", "file://" + folder / "project", "../partial"});
  work_in("partial");
  EXPECT_THAT(gate({"run", "--base=HEAD^"}).output, mentions("3 s against 2 s in BASE"));

  git({"remote", "add", "origin", "https://ci:hunter2secret@example.invalid/team/project"});
  work_in("project");
  EXPECT_THAT(gate({"run", "--base=HEAD~2"}), exits_with(1));
  EXPECT_THAT(execute({"grep", "-rh", "example.invalid", folder / "home/.cache"}).output,
              testing::AllOf(mentions("https://example.invalid/team"), Not(mentions("hunter2"))));
}

TEST_F(revisions, have_their_own_submodules_with_no_fetch) {
  folder.write("library/cost", "1");
  git({"init"}, "library");
  git({"add", "cost"}, "library");
  git({"commit", "--message=Start"}, "library");
  git({"submodule", "add", folder / "library", "third party"});
  configure("third party/cost");
  commit("1");
  folder.write("project/third party/cost", "1.2");
  git({"commit", "--all", "--message=Slower"}, "project/third party");
  commit("1");
  fs::remove_all(folder / "library");
  EXPECT_THAT(gate({"run", "--base=HEAD^"}).output, mentions("1.2 s against 1 s in BASE"));
}

TEST_F(revisions, come_from_a_shallow_checkout_with_no_branch) {
  commit("2");
  commit("3");
  fs::create_directory(folder / "shallow");
  git({"init"}, "shallow");
  git({"fetch", "--depth=2", "file://" + folder / "project", "main"}, "shallow");
  git({"checkout", "--detach", "FETCH_HEAD"}, "shallow");
  work_in("shallow");
  EXPECT_THAT(gate({"run", "--base=HEAD^"}).output, mentions("3 s against 2 s in BASE"));
  EXPECT_THAT(gate({"run", "--base=HEAD~2"}).errors, mentions("fetched as far back"));
}

}  // namespace
}  // namespace perflane::test
