#include "bisect/commit_graph.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ab/git.hpp"
#include "record/git_state.hpp"
#include "support/text.hpp"

namespace perflane::bisect {

std::string required_commit(fs::path const& root, std::string const& revision, char const* role) {
  if (auto commit = commit_of(root, revision)) {
    return *commit;
  }
  throw input_error{fmt::format("{} is \"{}\", which is no commit of {}; check it, or fetch it",
                                role, revision, root.string())};
}

commit_graph::commit_graph(fs::path root, std::string const& good, std::string const& bad)
    : root_{std::move(root)} {
  auto const first = required_commit(root_, good, "GOOD");
  auto const last = required_commit(root_, bad, "BAD");
  if (first == last) {
    throw input_error{fmt::format("{} and {} are the same commit", good, bad)};
  }
  // Each commit has two lines, of which the first is git's own "commit HASH".
  auto const listing = git_in(root_, {"rev-list", "--format=%H %P%x09%s", last, '^' + first, "--"});
  for (auto const& line : split(listing, '\n')) {
    if (auto const tab = line.find('\t'); tab != std::string::npos) {
      auto const hashes = split(line.substr(0, tab), ' ');
      nodes_[hashes.at(0)] = {{hashes.begin() + 1, hashes.end()}, line.substr(tab + 1)};
    }
  }
  main_line_ = line_between(first, last);
  if (main_line_.empty()) {
    throw input_error{fmt::format(
        "{} is no ancestor of {}. Give the older, faster commit first, and fetch all between them",
        good, bad)};
  }
}

commit_line commit_graph::line_between(std::string const& first, std::string const& last) const {
  auto const listed =
      split(git_in(root_, {"rev-list", "--ancestry-path", last, '^' + first, "--"}), '\n');
  if (listed.empty()) {
    return {};
  }
  std::set<std::string> on_the_way{listed.begin(), listed.end()};
  on_the_way.insert(first);
  commit_line line{last};
  while (line.back() != first) {
    auto const known = nodes_.find(line.back());
    if (known == nodes_.end()) {
      return {};  // GOOD has this commit too.
    }
    line.push_back(*std::ranges::find_if(
        known->second.parents, [&](auto const& parent) { return on_the_way.contains(parent); }));
  }
  std::ranges::reverse(line);
  return line;
}

commit_line commit_graph::merged_line(std::string const& parent, std::string const& merge) const {
  for (auto const& other : nodes_.at(merge).parents) {
    if (other != parent) {
      auto const fork = try_git_in(root_, {"merge-base", parent, other});
      return fork ? line_between(*fork, other) : commit_line{};
    }
  }
  return {};
}

std::string commit_graph::subject_of(std::string const& commit) const {
  auto const known = nodes_.find(commit);
  return known == nodes_.end() ? "" : as_subject(known->second.subject);
}

}  // namespace perflane::bisect
