#include <algorithm>
#include <deque>
#include <set>

#include <fmt/format.h>

#include "store/remote/mirror.hpp"
#include "store/remote/sync.hpp"
#include "support/atomic_file.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// What a store would read. No part may start with a dot, so none leads out of the store either.
bool is_record_path(std::string const& path) {
  return lower_case(path).ends_with(".json") && !path.starts_with('/') &&
         std::ranges::none_of(split(path, '/'), [](auto& part) { return part.starts_with('.'); });
}

/// Files on their way from the mirror to the store. A batch shares one wait for the disk.
class download {
 public:
  download(mirror const& source, fs::path folder, notice_sink notify)
      : source_{&source}, folder_{std::move(folder)}, notify_{std::move(notify)} {}

  void add(std::string const& path, remote_file const& file) {
    paths_.push_back(path);
    blobs_.push_back(file.blob);
    if ((bytes_ += file.bytes) > transfer_batch_bytes) {
      flush();
    }
  }

  /// Gives how many files are new.
  std::size_t finish() {
    flush();
    return written_;
  }

 private:
  void flush() {
    auto const contents = source_->contents_of(blobs_);
    std::deque<atomic_file> drafts;
    std::vector<std::size_t> drafted;
    for (std::size_t i = 0; i < contents.size(); ++i) {
      if (contents[i].starts_with("version https://git-lfs")) {
        notify_(
            fmt::format("skipped {} on the remote: it is kept in Git LFS; take *.json out of "
                        "the remote's .gitattributes and add it again",
                        paths_[i]));
      } else if (!is_there(paths_[i], contents[i])) {
        drafts.emplace_back(folder_ / paths_[i], contents[i], atomic_file::flush::later);
        drafted.push_back(i);
      }
    }
    if (!drafts.empty()) {
      flush_disk_of(folder_);
    }
    for (std::size_t k = 0; k < drafts.size(); ++k) {
      auto const& path = paths_[drafted[k]];
      if (drafts[k].publish_as(folder_ / path) ||
          drafts[k].publish_as(folder_ / name_with_blob(path, blobs_[drafted[k]]))) {
        ++written_;
      }
    }
    paths_.clear();
    blobs_.clear();
    bytes_ = 0;
  }

  /// A file that this release cannot read is kept for a later one, and is not fetched twice.
  [[nodiscard]] bool is_there(std::string const& path, std::string const& bytes) const {
    std::error_code absent;
    return fs::file_size(folder_ / path, absent) == bytes.size() &&
           read_file(folder_ / path, std::string::npos) == bytes;
  }

  mirror const* source_;
  fs::path folder_;
  notice_sink notify_;
  std::vector<std::string> paths_;
  std::vector<std::string> blobs_;
  std::size_t bytes_ = 0;
  std::size_t written_ = 0;
};

/// Someone may have taken a bad record off the remote. Deleting it here is left to the user.
void tell_of_withdrawn(std::map<std::string, record_summary> const& only_here, mirror const& source,
                       notice_sink const& notify) {
  if (only_here.empty()) {
    return;
  }
  constexpr std::size_t most_named = 5;
  auto const once_there = source.past_objects();
  std::size_t count = 0;
  std::string names;
  for (auto const& [blob, run] : only_here) {
    if (once_there.contains(blob) && ++count <= most_named) {
      names += "\n  " + run.file;
    }
  }
  if (count > 0) {
    notify(fmt::format(
        "{} record(s) here have been removed or changed on the remote. They are not pushed again, "
        "but count here until you delete them:{}{}",
        count, names, count > most_named ? "\n  ..." : ""));
  }
}

}  // namespace

std::size_t pull_records(store const& records, remote_address const& remote,
                         notice_sink const& notify) {
  mirror source{records.folder(), remote};
  source.fetch();
  auto only_here = records_by_blob(records);
  std::set<std::string> seen;
  download incoming{source, records.folder(), notify};
  for (auto const& [path, file] : source.files()) {
    if (file.blob.empty() || !is_record_path(path) || !seen.insert(file.blob).second ||
        only_here.erase(file.blob) > 0) {
      continue;
    }
    if (file.bytes > max_remote_file_bytes) {
      notify(fmt::format("skipped {} on the remote: at {} it is too large for a record", path,
                         format_bytes(file.bytes)));
    } else {
      incoming.add(path, file);
    }
  }
  auto const pulled = incoming.finish();
  tell_of_withdrawn(only_here, source, notify);
  return pulled;
}

}  // namespace perflane
