#pragma once

// What pairs ask of the project's own repository. Nothing here changes its files, index or refs.

#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace perflane {

/// Runs git in a folder, and gives its output. Throws input_error with git's own words.
std::string git_in(fs::path const& folder, std::vector<std::string> arguments);

/// As git_in(), but gives nothing if git fails.
[[nodiscard]] std::optional<std::string> try_git_in(fs::path const& folder,
                                                    std::vector<std::string> arguments);

/// The top of the checkout that holds a folder, if one does.
[[nodiscard]] std::optional<fs::path> checkout_root(fs::path const& folder = ".");

/// The full hash of a revision of the repository at `root`, if it has that.
[[nodiscard]] std::optional<std::string> commit_of(fs::path const& root,
                                                   std::string const& revision);

/// Makes `target` a checkout of a commit of the repository at `root`, with its submodules.
void check_out(fs::path const& root, std::string const& commit, fs::path const& target);

/// Copies the tracked files of the checkout at `root`, as they are now.
void copy_tracked_files(fs::path const& root, fs::path const& target);

}  // namespace perflane
