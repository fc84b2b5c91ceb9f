#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "support/json.hpp"

namespace perflane {

/// Whether a run is a pull request's. Its number counts too, since `PERF_RUN_SOURCE` or a file can
/// name any source.
[[nodiscard]] bool names_pull_request(std::string_view run_source, std::string_view pr_number);

/// Where a run came from. Unknown fields are empty.
struct provenance {
  std::string run_source;  ///< "pr", "local", "scheduled_main" or "unknown".
  std::string commit;
  std::string branch;
  std::string pr_number;
  std::string test_scope;
  std::string build_url;
  std::string build_id;
  std::string job_id;
  bool commit_is_dirty = false;  ///< The checkout had uncommitted changes to tracked files.
  std::string commit_subject;
  /// The repository's web page, such as https://github.com/OWNER/NAME, with no credentials.
  std::string repository_url;

  [[nodiscard]] bool is_pull_request() const { return names_pull_request(run_source, pr_number); }
  [[nodiscard]] bool is_scheduled_main() const {
    return run_source == "scheduled_main" && !is_pull_request();
  }
};

/// Each text of a provenance, with its key in a record.
inline constexpr std::array provenance_fields{std::pair{"run_source", &provenance::run_source},
                                              std::pair{"commit_sha", &provenance::commit},
                                              std::pair{"branch", &provenance::branch},
                                              std::pair{"pr_number", &provenance::pr_number},
                                              std::pair{"test_scope", &provenance::test_scope},
                                              std::pair{"build_url", &provenance::build_url},
                                              std::pair{"build_id", &provenance::build_id},
                                              std::pair{"job_id", &provenance::job_id}};

/// What started this job of GitHub Actions; null anywhere else. Read from here, the names of
/// branches and labels never pass through a shell.
[[nodiscard]] json github_event();

/// This run's provenance: from the variables of Buildkite or GitHub Actions, else from git in the
/// working folder. `PERF_RUN_SOURCE` overrides the source.
[[nodiscard]] provenance detect_provenance();

}  // namespace perflane
