#pragma once

#include <map>

#include "bisect/search.hpp"
#include "support/files.hpp"

namespace perflane::bisect {

/// The commits that BAD has and GOOD lacks.
class commit_graph {
 public:
  /// `good` and `bad` are any revisions of the checkout at `root`. Throws input_error unless `good`
  /// is an ancestor of `bad`.
  commit_graph(fs::path root, std::string const& good, std::string const& bad);

  /// From GOOD to BAD, along first parents wherever those descend from GOOD.
  [[nodiscard]] commit_line const& main_line() const noexcept { return main_line_; }
  /// As search_setting::merged_line. Of several merged branches it gives the first.
  [[nodiscard]] commit_line merged_line(std::string const& parent, std::string const& merge) const;
  /// Empty for a commit that is not in the graph.
  [[nodiscard]] std::string subject_of(std::string const& commit) const;

 private:
  struct node {
    std::vector<std::string> parents;
    std::string subject;
  };

  /// Empty unless `last` descends from `first`.
  [[nodiscard]] commit_line line_between(std::string const& first, std::string const& last) const;

  fs::path root_;
  std::map<std::string, node> nodes_;
  commit_line main_line_;
};

/// The full hash of a revision. Throws input_error, which names its `role`, if there is none.
[[nodiscard]] std::string required_commit(fs::path const& root, std::string const& revision,
                                          char const* role);

}  // namespace perflane::bisect
