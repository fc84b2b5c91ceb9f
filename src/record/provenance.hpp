#pragma once

#include <string>

namespace perflane {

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

  /// The number counts too, since `PERF_RUN_SOURCE` or a file can name any source.
  [[nodiscard]] bool is_pull_request() const { return run_source == "pr" || !pr_number.empty(); }
};

/// From the variables of Buildkite or GitHub Actions, else from git in the working folder.
/// `PERF_RUN_SOURCE` overrides the source.
[[nodiscard]] provenance detect_provenance();

}  // namespace perflane
