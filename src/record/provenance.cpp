#include "record/provenance.hpp"

#include <set>

#include <fmt/format.h>

#include "support/environment.hpp"
#include "support/json_text.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

bool is_default_branch(std::string const& branch) {
  auto const named = environment("BUILDKITE_PIPELINE_DEFAULT_BRANCH");
  return branch == "main" || branch == (named.empty() ? "master" : named);
}

provenance from_buildkite() {
  provenance origin{.commit = environment("BUILDKITE_COMMIT"),
                    .branch = environment("BUILDKITE_BRANCH"),
                    .pr_number = environment("BUILDKITE_PULL_REQUEST"),
                    .test_scope = environment("TEST_SCOPE"),
                    .build_url = environment("BUILDKITE_BUILD_URL"),
                    .build_id = environment("BUILDKITE_BUILD_ID"),
                    .job_id = environment("BUILDKITE_JOB_ID")};
  if (std::set<std::string>{"false", "0", "None", "none"}.contains(origin.pr_number)) {
    origin.pr_number.clear();
  }
  if (!origin.pr_number.empty()) {
    origin.run_source = "pr";
  } else if (is_default_branch(origin.branch) && origin.test_scope == "full") {
    origin.run_source = "scheduled_main";
  } else {
    origin.run_source = origin.commit.empty() ? "local" : "unknown";
  }
  return origin;
}

provenance from_github() {
  provenance origin{.run_source = "unknown",
                    .commit = environment("GITHUB_SHA"),
                    .branch = environment("GITHUB_REF_NAME"),
                    .test_scope = environment("TEST_SCOPE"),
                    .build_id = environment("GITHUB_RUN_ID"),
                    .job_id = environment("GITHUB_JOB")};
  origin.build_url = fmt::format("{}/{}/actions/runs/{}", environment("GITHUB_SERVER_URL"),
                                 environment("GITHUB_REPOSITORY"), origin.build_id);
  auto const event = environment("GITHUB_EVENT_NAME");
  if (event.starts_with("pull_request") || event == "merge_group") {
    origin.run_source = "pr";
    if (auto const ref = split(environment("GITHUB_REF"), '/');
        ref.size() > 2 && ref[1] == "pull") {
      origin.pr_number = ref[2];
      origin.branch = environment("GITHUB_HEAD_REF");
    }
  } else if (event == "schedule") {  // GitHub schedules only the default branch.
    origin.run_source = "scheduled_main";
  }
  return origin;
}

void add_git_head(provenance& origin) {
  auto const git =
      run_process({"git", "rev-parse", "HEAD", "--abbrev-ref", "HEAD"}, std::chrono::seconds{10});
  if (auto const lines = split(git.output, '\n'); git.failure.empty() && lines.size() == 2) {
    origin.commit = lines[0];
    if (origin.branch.empty() && lines[1] != "HEAD") {
      origin.branch = lines[1];
    }
  }
}

}  // namespace

bool names_pull_request(std::string_view run_source, std::string_view pr_number) {
  return !pr_number.empty() || lower_case(trimmed(run_source)) == "pr";
}

bool has_uncommitted_changes(std::string const& folder) {
  auto const git =
      run_process({"git", "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"},
                  std::chrono::minutes{1}, {.folder = folder});
  return git.failure.empty() && !git.output.empty();
}

json github_event() {
  auto const file = environment("GITHUB_EVENT_PATH");
  return file.empty() ? json{} : read_json(file, json_source::generated);
}

provenance detect_provenance() {
  auto origin = environment("GITHUB_ACTIONS") == "true" ? from_github() : from_buildkite();
  if (origin.commit.empty()) {
    add_git_head(origin);
  }
  origin.commit_is_dirty = has_uncommitted_changes(".");
  auto const chosen = lower_case(environment("PERF_RUN_SOURCE"));
  if (std::set<std::string>{"pr", "local", "scheduled_main", "unknown"}.contains(chosen)) {
    origin.run_source = chosen;
  }
  return origin;
}

}  // namespace perflane
