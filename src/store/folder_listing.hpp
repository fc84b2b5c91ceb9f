#pragma once

// What the index reads of the file system, to tell which files have changed.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/files.hpp"

namespace perflane {

/// A number that differs once a file has been written again, and survives a copy that keeps times.
/// Nothing if the file is not there.
[[nodiscard]] std::optional<std::int64_t> stamp_of(fs::path const& file);

struct folder_state {
  /// Device and inode, since links may loop, or lead to one place twice.
  std::pair<std::uint64_t, std::uint64_t> inode;
  /// Differs once a name has come or gone. It is 0 if the folder changed so recently that a second
  /// change could have the same time.
  std::int64_t stamp = 0;
};

/// Nothing if the folder is not there. Throws std::system_error if it is out of reach.
[[nodiscard]] std::optional<folder_state> state_of(fs::path const& folder);

/// One level of a store, without what lies under dot-names.
struct folder_listing {
  std::map<std::string, std::int64_t> json_files;  ///< With their stamps.
  std::vector<std::string> folders;
  bool has_links = false;  ///< A link's target can change while the folder's stamp stays.
};

[[nodiscard]] folder_listing list_folder(fs::path const& folder);

}  // namespace perflane
