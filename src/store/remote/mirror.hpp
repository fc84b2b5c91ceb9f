#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "store/remote/sync.hpp"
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
  /// The ids of every object that the remote holds or once held, also if a forced push has since
  /// purged it from the remote's own history.
  [[nodiscard]] std::set<std::string> const& past_objects() const noexcept { return seen_; }
  [[nodiscard]] std::vector<std::string> contents_of(std::span<std::string const> blobs) const;

  void add_blobs(std::span<std::string const> contents) const;
  /// Adds one commit with these blobs, by path, on top of the last fetch. It never forces, so it
  /// fails if another has pushed since.
  void push(std::map<std::string, std::string> const& blobs, std::string const& message);

 private:
  /// Adds to past_objects() all that a commit and its ancestors hold.
  void remember(std::string const& commit);

  std::string url_;
  fs::path folder_;
  file_lock alone_;
  fs::path in_use_;  // Left behind by a kill, which may have left git's own locks too.
  git_program git_;
  std::string branch_;
  std::string head_;    // empty while the remote has no commit
  fs::path seen_file_;  // Beside the mirror and not in it, since a new clone must not forget it.
  std::set<std::string> seen_;
};

/// Hugging Face refuses a larger file unless it goes through LFS. A record is a few KiB.
inline constexpr std::size_t max_remote_file_bytes = std::size_t{10} << 20U;
/// How much goes to or from git at a time.
inline constexpr std::size_t transfer_batch_bytes = std::size_t{32} << 20U;

/// The store's records by git's name for their bytes. Their summaries have no metrics.
using blob_records = std::multimap<std::string, record_summary>;
[[nodiscard]] blob_records records_by_blob(store const& records);

/// Throws remote_error if the remote has lost all that it shared with this store, baselines
/// included. That is an accident, and following it would switch the gate off.
void refuse_emptied_remote(blob_records const& here, mirror const& remote);

/// Brings the store up to the mirror's last fetch, as pull_records does.
std::size_t take_records(store const& records, mirror const& source, notice_sink const& notify);

/// The name for a file whose own name is taken by other bytes.
[[nodiscard]] std::string name_with_blob(std::string const& path, std::string const& blob);

}  // namespace perflane
