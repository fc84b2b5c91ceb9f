#include "ab/git.hpp"

#include <chrono>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

process_result start_git(fs::path const& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "-C", folder});
  // Git sets these for a hook, where they would turn every command on the user's own checkout.
  return run_process(arguments, std::chrono::minutes{30},
                     {.variables = {{"GIT_DIR", std::nullopt},
                                    {"GIT_WORK_TREE", std::nullopt},
                                    {"GIT_INDEX_FILE", std::nullopt},
                                    {"GIT_TERMINAL_PROMPT", "0"}}});
}

void check_out_submodule(fs::path const& root, fs::path const& target, std::string const& path,
                         std::string const& commit) {
  auto const own = root / path;
  if (fs::exists(own / ".git") && commit_of(own, commit)) {
    check_out(own, commit, target / path);
  } else if (!fs::is_directory(own) || !fs::is_empty(own)) {  // Else HEAD does without it too.
    git_in(target, {"submodule", "update", "--init", "--recursive", "--", path});
  }
}

}  // namespace

std::string git_in(fs::path const& folder, std::vector<std::string> arguments) {
  auto const verb = arguments.front();
  auto const ended = start_git(folder, std::move(arguments));
  if (!ended.failure.empty()) {
    throw input_error{fmt::format("git {} {}: {}", verb, ended.failure,
                                  one_line(trimmed(without_secrets(ended.errors))))};
  }
  return ended.output;
}

std::optional<std::string> try_git_in(fs::path const& folder, std::vector<std::string> arguments) {
  auto const ended = start_git(folder, std::move(arguments));
  return ended.failure.empty() ? std::optional{trimmed(ended.output)} : std::nullopt;
}

std::optional<fs::path> checkout_root(fs::path const& folder) {
  return try_git_in(folder, {"rev-parse", "--show-toplevel"});
}

std::optional<std::string> commit_of(fs::path const& root, std::string const& revision) {
  return try_git_in(
      root, {"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
}

void check_out(fs::path const& root, std::string const& commit, fs::path const& target) {
  // This makes a partial clone fetch the files in which the commit differs.
  std::ignore = try_git_in(root, {"diff", "--numstat", "--no-renames", commit, "HEAD"});
  // A clone that borrows the objects, since a worktree would be entered in the user's repository.
  git_in(root, {"clone", "--quiet", "--shared", "--no-checkout", "--", root, target});
  if (!commit_of(target, commit)) {  // A shallow repository lends none.
    git_in(target, {"fetch", "--quiet", "--update-shallow", "origin", commit});
  }
  git_in(target, {"checkout", "--quiet", "--detach", commit});
  if (auto const lost = split(git_in(target, {"ls-files", "--deleted"}), '\n'); !lost.empty()) {
    throw input_error{fmt::format("this repository lacks {} of {:.12}; fetch that commit whole",
                                  first_and_more(lost), commit)};
  }
  // A submodule's address may be relative to this one. Its password must not stay in the cache.
  if (auto address = try_git_in(root, {"remote", "get-url", "origin"})) {
    auto const host = address->find("://") + 3;
    if (auto const at = address->rfind('@', address->find('/', host));
        address->starts_with("http") && at != std::string::npos) {
      address->erase(host, at + 1 - host);
    }
    git_in(target, {"remote", "set-url", "origin", "--", *address});
  }
  constexpr std::string_view submodule = "160000 commit ";
  for (auto const& entry : split(git_in(target, {"ls-tree", "-r", "-z", commit}), '\0')) {
    if (auto const tab = entry.find('\t'); entry.starts_with(submodule)) {
      check_out_submodule(root, target, entry.substr(tab + 1),
                          entry.substr(submodule.size(), tab - submodule.size()));
    }
  }
}

void copy_tracked_files(fs::path const& root, fs::path const& target) {
  for (auto const& file : split(git_in(root, {"ls-files", "-z", "--recurse-submodules"}), '\0')) {
    fs::create_directories((target / file).parent_path());
    std::error_code was_deleted;
    fs::copy(root / file, target / file, fs::copy_options::copy_symlinks, was_deleted);
  }
}

}  // namespace perflane
