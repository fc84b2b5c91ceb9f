#pragma once

#include <optional>
#include <string>

namespace perflane::ci {

/// What came of a call.
struct posting {
  std::string action;  ///< "created", "updated", "closed" or "none".
  std::string url;
};

/// A repository on GitHub, through the `gh` program and its credentials. A comment or an issue is
/// known again by a hidden mark at its start, and only if these credentials wrote it. Methods throw
/// std::runtime_error with gh's words.
class github_repository {
 public:
  /// `name` is OWNER/NAME. Throws input_error for anything else.
  explicit github_repository(std::string const& name);

  /// The open pull request whose newest commit the finished run in the `workflow_run` event
  /// measured. Artifacts are not asked, since a fork's code could name another's.
  [[nodiscard]] std::optional<int> pull_request_of_finished_run() const;

  /// Adds our one comment, or rewrites it.
  [[nodiscard]] posting keep_comment(int pull_request, std::string const& text) const;

  /// Opens our one issue on `topic`, or rewrites it.
  [[nodiscard]] posting keep_issue(std::string const& topic, std::string const& title,
                                   std::string const& text) const;

  /// Closes that issue, if it is open, with `text` as a last comment.
  [[nodiscard]] posting close_issue(std::string const& topic, std::string const& text) const;

 private:
  std::string path_;  // in the REST API
};

}  // namespace perflane::ci
