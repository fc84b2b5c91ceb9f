#pragma once

// What pulling and pushing share.

#include <cstddef>
#include <map>
#include <string>

#include "store/store.hpp"

namespace perflane {

/// Hugging Face refuses a larger file unless it goes through LFS. A record is a few KiB.
inline constexpr std::size_t max_remote_file_bytes = std::size_t{10} << 20U;
/// How much goes to or from git at a time.
inline constexpr std::size_t transfer_batch_bytes = std::size_t{32} << 20U;

/// The store's records by git's name for their bytes. Their summaries have no metrics.
[[nodiscard]] std::map<std::string, record_summary> records_by_blob(store const& records);

/// For a file whose own name is taken by other bytes.
[[nodiscard]] std::string name_with_blob(std::string const& path, std::string const& blob);

}  // namespace perflane
