#include "record/provenance.hpp"

#include <set>

#include <fmt/format.h>

#include "record/git_state.hpp"
#include "support/environment.hpp"
#include "support/json_mapper.hpp"
#include "support/json_text.hpp"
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
                    .job_id = environment("BUILDKITE_JOB_ID"),
                    .repository_url = web_page_of(environment("BUILDKITE_REPO"))};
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
  auto const repository = environment("GITHUB_SERVER_URL") + '/' + environment("GITHUB_REPOSITORY");
  origin.build_url = fmt::format("{}/actions/runs/{}", repository, origin.build_id);
  origin.repository_url = web_page_of(repository);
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

/// Adds what git knows. A CI system's commit stands, unless it is no hash, as Buildkite's `HEAD`.
void add_checkout(provenance& origin, provenance const& checkout) {
  bool const is_hash = origin.commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  // A workflow may check out another commit than that of its event.
  std::error_code elsewhere;
  bool const is_workspace = environment("GITHUB_ACTIONS") == "true" && !checkout.commit.empty() &&
                            fs::equivalent(".", environment("GITHUB_WORKSPACE"), elsewhere);
  if (origin.commit.empty() && origin.branch.empty()) {
    origin.branch = checkout.branch;
  }
  if (!is_hash || is_workspace || checkout.commit.starts_with(origin.commit)) {
    origin.commit = checkout.commit;
    origin.commit_subject = checkout.commit_subject;
  }
  origin.commit_is_dirty = checkout.commit_is_dirty;
  if (origin.repository_url.empty()) {
    origin.repository_url = checkout.repository_url;
  }
}

/// GitHub measures a pull request as a merge whose subject is two hashes.
void use_title_of_pull_request(provenance& origin) {
  json_mapper::attempt(strictness::forgiving, [&] {
    auto const event = github_event();
    if (auto const title = json_field{event}["pull_request"]["title"].as_text(); !title.empty()) {
      origin.commit_subject = as_subject(title);
    }
  });
}

}  // namespace

bool names_pull_request(std::string_view run_source, std::string_view pr_number) {
  return !pr_number.empty() || lower_case(trimmed(run_source)) == "pr";
}

json github_event() {
  auto const file = environment("GITHUB_EVENT_PATH");
  return file.empty() ? json{} : read_json(file, json_source::generated);
}

provenance detect_provenance() {
  auto origin = environment("GITHUB_ACTIONS") == "true" ? from_github() : from_buildkite();
  add_checkout(origin, read_checkout("."));
  if (!origin.pr_number.empty() && origin.commit == environment("GITHUB_SHA")) {
    use_title_of_pull_request(origin);
  }
  auto const chosen = lower_case(environment("PERF_RUN_SOURCE"));
  if (std::set<std::string>{"pr", "local", "scheduled_main", "unknown"}.contains(chosen)) {
    origin.run_source = chosen;
  }
  return origin;
}

}  // namespace perflane
