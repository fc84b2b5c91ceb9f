#include "store/folder_listing.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>

#include "support/clock.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// FAT, the coarsest file system, keeps times to 2 s.
constexpr std::chrono::seconds file_time_tick{2};

std::chrono::nanoseconds since_epoch(timespec const& time) {
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

std::optional<std::int64_t> stamp_of(fs::path const& file) {
  struct stat about {};
  if (::stat(file.c_str(), &about) != 0) {
    return std::nullopt;
  }
  return since_epoch(about.st_mtim).count() ^ about.st_size;
}

std::optional<folder_state> state_of(fs::path const& folder) {
  struct stat about {};
  if (::stat(folder.c_str(), &about) != 0) {
    if (errno == ENOENT) {
      return std::nullopt;
    }
    throw_errno("cannot read " + folder.string());
  }
  // The time of the last change, since rsync and tar set the time of modification back.
  auto const changed = since_epoch(about.st_ctim);
  bool const has_settled = now().time_since_epoch() - changed > file_time_tick;
  return folder_state{.inode = {about.st_dev, about.st_ino},
                      .stamp = has_settled ? changed.count() : 0};
}

folder_listing list_folder(fs::path const& folder) {
  folder_listing found;
  for (auto const& entry : fs::directory_iterator{folder}) {
    auto name = entry.path().filename().string();
    if (name.starts_with('.')) {
      continue;
    }
    std::error_code unreachable;
    found.has_links = found.has_links || entry.is_symlink(unreachable);
    if (entry.is_directory(unreachable)) {
      found.folders.push_back(std::move(name));
    } else if (lower_case(name).ends_with(".json") &&
               (entry.is_regular_file(unreachable) || !entry.exists(unreachable))) {
      // A dangling link stays, so that its reader reports it.
      found.json_files.emplace(std::move(name), stamp_of(entry.path()).value_or(0));
    }
  }
  std::ranges::sort(found.folders);
  return found;
}

}  // namespace perflane
