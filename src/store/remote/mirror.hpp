#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "store/remote/sync.hpp"
#include "support/file_lock.hpp"

namespace perflane {

/// Files of a remote. The blob is empty for a link or a submodule, whose name is taken all the
/// same.
using blobs_by_path = std::map<std::string, std::string>;

/// A bare copy of a remote, kept under a dot-name in the store. It is only a cache, and has no
/// work tree, so no filter or line-end setting can touch a record. Where the server allows, it
/// leaves out old commits, and each file until it is read. Methods throw remote_error.
class mirror {
 public:
  /// Waits for any other process that is using it.
  mirror(fs::path const& store_folder, remote_address const& remote);
  mirror(mirror const&) = delete;
  mirror& operator=(mirror const&) = delete;
  ~mirror();

  /// Catches up with the remote's default branch. True if that had moved.
  bool fetch();

  /// Fetches the old commits that it left out, if a record of this time may have been in one.
  void recall_history_at(instant time);

  /// As of the last fetch.
  [[nodiscard]] blobs_by_path const& files() const noexcept { return files_; }
  [[nodiscard]] std::string const& head() const noexcept { return head_; }
  [[nodiscard]] bool has_packs() const;
  /// The ids of every object that the remote is known to hold or to have held, also if a forced
  /// push has since purged it from the remote's own history.
  [[nodiscard]] std::set<std::string> const& past_objects() const noexcept { return seen_; }
  /// Adds to past_objects() what git cannot see, because it lies in a pack.
  void remember_packed(std::span<std::string const> blobs);

  /// Fetches in one request those of the files that the mirror lacks.
  void prefetch(blobs_by_path const& files);
  /// Of a blob that has been prefetched.
  [[nodiscard]] std::size_t size_of(std::string const& blob) const { return sizes_.at(blob); }
  using reader =
      std::function<void(std::string const& path, std::string const& blob, std::string_view bytes)>;
  void read(blobs_by_path const& files, reader const& take);

  void add_blobs(std::span<std::string const> contents) const;
  /// Adds one commit on top of the last fetch, in which an empty blob removes a file. It never
  /// forces, so it fails if another has pushed since.
  void push(blobs_by_path const& changes, std::string const& message);

 private:
  enum class clone_extent { least, whole };
  void clone(clone_extent extent);
  /// Runs `git fetch`. A server may refuse any request of a mirror that leaves something out, so
  /// after a failure it clones the whole remote, and gives true.
  bool fetch_or_clone(std::vector<std::string> const& options, std::string input = {});
  [[nodiscard]] std::string branch_into(char const* ref) const;
  void list_files();
  void list_sizes();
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
  blobs_by_path files_;
  std::map<std::string, std::size_t> sizes_;  // of the objects here, as last listed
};

/// Hugging Face refuses a larger file unless it goes through LFS. A record is a few KiB.
inline constexpr std::size_t max_remote_file_bytes = std::size_t{10} << 20U;
/// How much goes to or from git at a time.
inline constexpr std::size_t transfer_batch_bytes = std::size_t{16} << 20U;

}  // namespace perflane
