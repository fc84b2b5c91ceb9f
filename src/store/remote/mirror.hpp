#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "store/remote/git.hpp"
#include "store/store.hpp"
#include "support/file_lock.hpp"

namespace perflane {

struct remote_file {
  std::string blob;  ///< Empty for a link or a submodule, whose name is taken all the same.
  std::size_t bytes = 0;
};

/// A bare copy of a remote, kept under a dot-name in the store. It is only a cache, and has no
/// work tree, so no filter or line-end setting can touch a record. Methods throw remote_error.
class mirror {
 public:
  /// Waits for any other process that is using it.
  mirror(fs::path const& store_folder, remote_address const& remote);
  mirror(mirror const&) = delete;
  mirror& operator=(mirror const&) = delete;
  ~mirror();

  /// Catches up with the remote's default branch. True if that had moved.
  bool fetch();

  // As of the last fetch.
  [[nodiscard]] std::map<std::string, remote_file> files() const;
  /// The ids of every object that the remote holds or once held.
  [[nodiscard]] std::set<std::string> past_objects() const;
  [[nodiscard]] std::vector<std::string> contents_of(std::span<std::string const> blobs) const;

  void add_blobs(std::span<std::string const> contents) const;
  /// Adds one commit with these blobs, by path, on top of the last fetch. It never forces, so it
  /// fails if another has pushed since.
  void push(std::map<std::string, std::string> const& blobs, std::string const& message) const;

 private:
  std::string url_;
  fs::path folder_;
  file_lock alone_;
  fs::path in_use_;  // Left behind by a kill, which may have left git's own locks too.
  git_program git_;
  std::string branch_;
  std::string head_;  // empty while the remote has no commit
};

/// Hugging Face refuses a larger file unless it goes through LFS. A record is a few KiB.
inline constexpr std::size_t max_remote_file_bytes = std::size_t{10} << 20U;
/// How much goes to or from git at a time.
inline constexpr std::size_t transfer_batch_bytes = std::size_t{32} << 20U;

/// The store's records by git's name for their bytes. Their summaries have no metrics.
[[nodiscard]] std::map<std::string, record_summary> records_by_blob(store const& records);

/// The name for a file whose own name is taken by other bytes.
[[nodiscard]] std::string name_with_blob(std::string const& path, std::string const& blob);

}  // namespace perflane
