// A record names the code that was measured, and a stale build is never paired with a base.

#include "git_project.hpp"

namespace perflane::test {
namespace {

class measured_code : public a_git_project {
 protected:
  [[nodiscard]] json record_under(variables const& extra) const {
    return gate({"run", "--json"}, extra).as_json().at(0);
  }

  /// Builds `cost` into build/, where the command reads it.
  void build_with_cmake() const {
    configure("build/cost");
    folder.write("project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
      project(costly NONE)
      add_custom_target(copied ALL COMMAND cp "${CMAKE_SOURCE_DIR}/cost" cost VERBATIM))");
    commit("1");
    ASSERT_THAT(in_project({"sh", "-c", "cmake -B build && cmake --build build"}), exits_with(0));
  }
};

TEST_F(measured_code, has_its_hash_subject_and_page_also_where_buildkite_says_head) {
  git({"remote", "add", "origin", "https://ci:hunter2secret@example.com/team/project.git"});
  git({"commit", "--allow-empty", "--message=Tune " + std::string(500, 'x') + "\n\nThe body"});
  auto const run = record_under({{"BUILDKITE_COMMIT", "HEAD"}});
  EXPECT_EQ(run["commit_sha"], git({"rev-parse", "HEAD"}));
  EXPECT_THAT(run["commit_subject"].get<std::string>(),
              testing::AllOf(testing::StartsWith("Tune xx"), testing::SizeIs(testing::Le(120))));
  EXPECT_EQ(run["repository_url"], "https://example.com/team/project");
  EXPECT_FALSE(record_under({{"BUILDKITE_COMMIT", "0123abc"}}).contains("commit_subject"));
}

TEST_F(measured_code, on_github_is_what_was_checked_out_with_a_pull_requests_title) {
  variables job{{"GITHUB_ACTIONS", "true"},
                {"GITHUB_EVENT_NAME", "pull_request"},
                {"GITHUB_REF", "refs/pull/12/merge"},
                {"GITHUB_SHA", git({"rev-parse", "HEAD"})},
                {"GITHUB_WORKSPACE", folder / "project"},
                {"GITHUB_SERVER_URL", "https://example.com"},
                {"GITHUB_REPOSITORY", "team/project"},
                {"GITHUB_EVENT_PATH",
                 folder.write("event.json", R"({"pull_request": {"title": "Fuse\nit"}})")}};
  auto const merged = record_under(job);
  EXPECT_EQ(merged["commit_subject"], "Fuse it");
  EXPECT_EQ(merged["repository_url"], "https://example.com/team/project");
  commit("1");
  EXPECT_EQ(record_under(job)["commit_sha"], git({"rev-parse", "HEAD"}));
}

TEST_F(measured_code, is_that_of_the_configs_checkout_and_not_of_the_working_folder) {
  git({"clone", ".", "../other"});
  git({"commit", "--allow-empty", "--message=Elsewhere"}, "other");
  folder.write("project/cost", "2");
  auto const run = record_under({{"PERFLANE_CONFIGS", folder / "other/perf"}});
  EXPECT_EQ(run["commit_sha"], git({"rev-parse", "HEAD"}, "other"));
  EXPECT_EQ(run["commit_subject"], "Elsewhere");
  EXPECT_FALSE(run.contains("commit_dirty"));
}

TEST_F(measured_code, of_a_stamped_program_must_be_the_checkouts_for_a_pass) {
  configure("", R"({"workload_id": "scripted", "params": null})");
  commit("1");
  auto const worker = folder / "workers" / fs::path{SCRIPTED_WORKER}.filename();
  fs::copy_file(SCRIPTED_WORKER, worker);
  settings["PERFLANE_WORKERS"] = folder / "workers";
  auto const stamp = [&](std::string const& source) {
    ASSERT_THAT(execute({"sh", source_dir() + "/cmake/package/write_stamps.sh", folder / source,
                         folder / "start", worker}),
                exits_with(0));
  };
  stamp("project");
  ASSERT_THAT(gate({"calibrate", "--runs=2"}), exits_with(0));
  EXPECT_THAT(gate({"run"}), exits_with(0));

  auto const built = git({"rev-parse", "--short=12", "HEAD"});
  commit("2");
  auto const stale = gate({"run"});
  EXPECT_THAT(stale, exits_with(1));
  EXPECT_THAT(stale.output, mentions("Verdict: failed. Why: a: was built from " + built));
  EXPECT_THAT(gate({"run", "--build-command=true"}), exits_with(0));

  folder.write("project/cost", "3");
  stamp("project");
  EXPECT_THAT(gate({"run"}), exits_with(0));
  git({"restore", "cost"});
  EXPECT_THAT(gate({"run"}).output, mentions("failed", "with uncommitted changes"));

  // Another repository's program is no older build of this one.
  git({"init", "--initial-branch=main", "../other"});
  git({"commit", "--allow-empty", "--message=Elsewhere"}, "other");
  stamp("other");
  EXPECT_THAT(gate({"run"}), exits_with(0));
}

TEST_F(measured_code, of_a_revision_in_ab_has_that_revisions_subject) {
  git({"commit", "--allow-empty", "--message=Second"});
  git({"commit", "--allow-empty", "--message=Third"});
  auto const run = gate({"ab", "HEAD~2", "HEAD^", "--configs=perf", "--json"}).as_json().at(0);
  EXPECT_EQ(run["commit_subject"], "Second");
}

TEST_F(measured_code, of_a_stale_program_is_the_commit_that_was_checked_out_at_its_build) {
  configure("", R"({"params": {"command": ["build/bench"]}})");
  auto const commit_at = [&](char const* cost, std::string const& time) {
    settings["GIT_COMMITTER_DATE"] = time + " +0000";
    commit(cost);
    return git({"rev-parse", "HEAD"});
  };
  git({"reflog", "expire", "--expire=all", "--all"});
  auto const earlier = commit_at("1", "1700000000");
  auto const program = folder.write("project/build/bench", "#!/bin/sh\nsh time.sh cost");
  fs::permissions(program, fs::perms::owner_all);
  auto const later = commit_at("2", "1700002000");
  EXPECT_EQ(record_under({})["commit_sha"], later);
  ASSERT_THAT(execute({"touch", "--date=@1700001000", program}), exits_with(0));
  EXPECT_EQ(record_under({})["commit_sha"], earlier);
  auto const stale = gate({"run"});
  EXPECT_THAT(stale, exits_with(0));
  EXPECT_THAT(stale.errors,
              mentions("warning: a: was built from " + earlier.substr(0, 12), later.substr(0, 12)));
  EXPECT_EQ(record_under({{"PERFLANE_BUILD_COMMAND", "true"}})["commit_sha"], later);
}

TEST_F(measured_code, is_built_before_it_meets_a_base) {
  build_with_cmake();
  commit("1.2");
  EXPECT_THAT(gate({"run", "--base=HEAD^"}).output, mentions("1.2 s against 1 s in BASE"));

  fs::remove(folder / "project/cost");
  auto const broken = gate({"run", "--base=HEAD^"});
  EXPECT_THAT(broken, exits_with(2));
  EXPECT_THAT(broken.errors, mentions("mend HEAD's build"));
}

TEST_F(measured_code, is_built_by_the_build_command_with_or_without_a_base) {
  configure("build/cost");
  commit("1");
  commit("1.2");
  constexpr char const* command = "--build-command=mkdir -p build && cp cost build";
  folder.write("project/build/cost", "1");  // It is stale, and yet newer than any source.
  EXPECT_THAT(gate({"run", "--base=HEAD^", command}).output,
              mentions("1.2 s against 1 s in BASE", "--build-command 'mkdir -p build && cp cost"));
  folder.write("project/build/cost", "1");
  EXPECT_EQ(gate({"run", command, "--json"}).as_json().at(0)["latency"], 1.2);
}

}  // namespace
}  // namespace perflane::test
