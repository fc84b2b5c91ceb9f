#pragma once

// What git says of a checkout, for a record's provenance.

#include <string>

#include "record/provenance.hpp"
#include "support/files.hpp"

namespace perflane {

/// The commit, branch, subject, dirtiness and repository of the checkout that holds a folder. All
/// are empty if none does.
[[nodiscard]] provenance read_checkout(std::string const& folder);

/// The top of the checkout that holds a folder, and for a submodule that of its parent; else empty.
[[nodiscard]] std::string top_of_checkout(std::string const& folder);

/// Whether the repository of the checkout that holds a folder has this commit.
[[nodiscard]] bool has_commit(std::string const& folder, std::string const& commit);

/// The commit that was checked out when a program in a checkout was written. Empty if the program
/// is tracked, or is newer than every file that a commit has changed since.
[[nodiscard]] std::string commit_when_built(fs::path const& program);

/// Makes `origin` name another commit, of the checkout that holds `folder`.
void set_commit(provenance& origin, std::string const& commit, std::string const& folder);

/// A commit's or a pull request's title as a record keeps it: one short line.
[[nodiscard]] std::string as_subject(std::string const& title);

/// The https page of a git remote, without credentials. Empty where the address does not tell it.
[[nodiscard]] std::string web_page_of(std::string const& remote);

}  // namespace perflane
