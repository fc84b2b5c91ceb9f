#include "record/git_state.hpp"

#include <algorithm>
#include <chrono>
#include <regex>

#include "support/process.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// The lines that git prints; none if it fails.
std::vector<std::string> git_lines(std::string const& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
  auto const ended = run_process(arguments, std::chrono::minutes{1}, {.folder = folder});
  return ended.failure.empty() ? split(ended.output, '\n') : std::vector<std::string>{};
}

std::string git_line(std::string const& folder, std::vector<std::string> arguments) {
  auto const lines = git_lines(folder, std::move(arguments));
  return lines.empty() ? "" : lines.front();
}

}  // namespace

provenance read_checkout(std::string const& folder) {
  provenance found;
  for (auto const& line : git_lines(folder, {"status", "--porcelain=v2", "--branch",
                                             "--no-ahead-behind", "--untracked-files=no"})) {
    auto const value = line.substr(line.rfind(' ') + 1);
    if (line.starts_with("# branch.oid ") && value != "(initial)") {
      set_commit(found, value, folder);
    } else if (line.starts_with("# branch.head ") && value != "(detached)") {
      found.branch = value;
    } else if (!line.starts_with('#')) {
      found.commit_is_dirty = true;
    }
  }
  if (found.commit.empty()) {
    return {};
  }
  found.repository_url = web_page_of(git_line(folder, {"remote", "get-url", "origin"}));
  return found;
}

std::string top_of_checkout(std::string const& folder) {
  return git_line(folder, {"rev-parse", "--show-superproject-working-tree", "--show-toplevel"});
}

bool has_commit(std::string const& folder, std::string const& commit) {
  return !git_line(folder,
                   {"rev-parse", "--verify", "--quiet", "--end-of-options", commit + "^{commit}"})
              .empty();
}

std::string commit_when_built(fs::path const& program) {
  auto const folder = program.parent_path().string();
  auto const top = git_line(folder, {"rev-parse", "--show-toplevel"});
  if (top.empty() || !git_line(top, {"--literal-pathspecs", "ls-files", "--", program}).empty()) {
    return "";
  }
  std::error_code gone;
  auto const built = fs::last_write_time(program, gone);
  auto const seconds = std::chrono::system_clock::to_time_t(std::chrono::file_clock::to_sys(built));
  auto commit =
      git_line(top, {"rev-parse", "--verify", "--quiet", "HEAD@{" + std::to_string(seconds) + "}"});
  auto const changed = git_line(top, {"diff", "--name-only", "-z", commit + "..HEAD", "--"});
  return std::ranges::any_of(split(changed, '\0'),
                             [&](std::string const& file) {
                               return fs::last_write_time(fs::path{top} / file, gone) > built;
                             })
             ? commit
             : "";
}

void set_commit(provenance& origin, std::string const& commit, std::string const& folder) {
  origin.commit = commit;
  origin.commit_subject =
      as_subject(git_line(folder, {"log", "-1", "--no-show-signature", "--format=%s",
                                   "--end-of-options", commit, "--"}));
}

std::string as_subject(std::string const& title) {
  constexpr std::size_t max_bytes = 120;
  return abridged(trimmed(one_line(without_secrets(title))), max_bytes);
}

std::string web_page_of(std::string const& remote) {
  constexpr std::size_t max_bytes = 500;
  std::string const host = R"(((?:[\w-]+\.)+[A-Za-z]+))";
  std::string const path = R"(((?:\w[\w.-]*/)+\w[\w.-]*?)(?:\.git)?/?)";
  // Over SSH, only the user `git` on the usual port suggests a site with pages at the same paths.
  std::regex const forms{"(?:https://(?:[^/]*@)?|ssh://git@)" + host + '/' + path + "|git@" + host +
                         ':' + path};
  std::smatch parts;
  return remote.size() <= max_bytes && std::regex_match(remote, parts, forms)
             ? parts.format("https://$1$3/$2$4")
             : "";
}

}  // namespace perflane
