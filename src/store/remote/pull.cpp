#include <algorithm>
#include <deque>
#include <set>

#include <fmt/format.h>

#include "store/damage.hpp"
#include "store/remote/mirror.hpp"
#include "support/atomic_file.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr char const* withdrawn_folder = ".withdrawn";

/// What a store would read. No part may start with a dot, so none leads out of the store either.
bool is_record_path(std::string const& path) {
  return lower_case(path).ends_with(".json") && !path.starts_with('/') &&
         std::ranges::none_of(split(path, '/'), [](auto& part) { return part.starts_with('.'); });
}

/// Moves a file to where no verdict reads it and no push sends it. Nothing is deleted.
void set_aside(fs::path const& store_folder, std::string const& file) {
  make_private_folder(store_folder / withdrawn_folder);
  auto target = store_folder / withdrawn_folder / file;
  while (fs::exists(target)) {
    target += ".1";
  }
  fs::create_directories(target.parent_path());
  fs::rename(store_folder / file, target);
}

void set_aside(store const& records, std::vector<std::string> const& files, std::string_view why,
               notice_sink const& notify) {
  constexpr std::size_t most_named = 5;
  std::string names;
  for (std::size_t i = 0; i < files.size(); ++i) {
    set_aside(records.folder(), files[i]);
    names += i < most_named ? "\n  " + files[i] : "";
  }
  if (!files.empty()) {
    notify(fmt::format("{} record(s) {}. They no longer count, and are kept in {}:{}{}",
                       files.size(), why, (records.folder() / withdrawn_folder).string(), names,
                       files.size() > most_named ? "\n  ..." : ""));
  }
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
        make_way_if_damaged(paths_[i]);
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

  void make_way_if_damaged(std::string const& path) const {
    try {
      if (fs::is_regular_file(folder_ / path)) {
        std::ignore = read_baseline_record(folder_ / path);
      }
    } catch (input_error const&) {
      set_aside(folder_, path);
      notify_(fmt::format("{} was damaged here, and is restored from the remote", path));
    }
  }

  mirror const* source_;
  fs::path folder_;
  notice_sink notify_;
  std::vector<std::string> paths_;
  std::vector<std::string> blobs_;
  std::size_t bytes_ = 0;
  std::size_t written_ = 0;
};

/// Whether a batch was made in ignorance of the team's baseline for it: a second seed, or an accept
/// that the team has since overtaken.
bool is_a_rival(record_summary const& anchor, history_replay::lineage const& theirs) {
  bool const is_same_cohort = theirs.newest.cohort == anchor.cohort;
  if (anchor.batch.empty() || !theirs.has_values || theirs.batch == anchor.batch) {
    return false;
  }
  return anchor.is_seed
             ? is_same_cohort || !anchor.follows_update || anchor.batch_before != theirs.batch
             : is_same_cohort && theirs.founder.rank() >= anchor.rank();
}

/// The files of rival batches, with the runs that passed against them. `unshared` are the records
/// that the remote has never held, by file.
std::vector<std::string> rival_files(store const& records,
                                     std::map<std::string, record_summary> const& unshared) {
  if (std::ranges::none_of(unshared, [](auto const& entry) { return entry.second.is_anchor; })) {
    return {};
  }
  auto team = records.replay([&](auto const& past) {
    return !unshared.contains(past.file) || past.action.kind != action_kind::none;
  });
  std::set<std::pair<std::string, std::string>> rivals;  // by work and batch
  for (auto const& [file, run] : unshared) {
    auto const* const theirs = team[run.cohort.work_key()].lineage_for(run);
    if (run.is_anchor && theirs != nullptr && is_a_rival(run, *theirs)) {
      rivals.emplace(run.cohort.work_key(), run.batch);
    }
  }
  std::vector<std::string> files;
  for (auto const& [file, run] : unshared) {
    if (rivals.contains({run.cohort.work_key(), run.batch})) {
      files.push_back(file);
    }
  }
  return files;
}

}  // namespace

std::size_t take_records(store const& records, mirror const& source, notice_sink const& notify) {
  auto const here = records_by_blob(records);
  refuse_emptied_remote(here, source);
  auto const there = source.files();
  std::set<std::string> held;
  for (auto const& [path, file] : there) {
    held.insert(is_record_path(path) ? file.blob : "");
  }
  std::vector<std::string> withdrawn;
  std::map<std::string, record_summary> unshared;
  for (auto const& [blob, run] : here) {
    if (!source.past_objects().contains(blob)) {
      unshared.emplace(run.file, run);
    } else if (!held.contains(blob)) {
      withdrawn.push_back(run.file);
    }
  }
  set_aside(records, withdrawn, "have been removed or changed on the remote", notify);

  std::set<std::string> seen;
  download incoming{source, records.folder(), notify};
  for (auto const& [path, file] : there) {
    if (file.blob.empty() || !is_record_path(path) || !seen.insert(file.blob).second ||
        here.contains(file.blob)) {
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
  set_aside(records, rival_files(records, unshared),
            "set a baseline in ignorance of the team's, which stands; to move that, run `perflane "
            "baseline accept` now",
            notify);
  return pulled;
}

std::size_t pull_records(store const& records, remote_address const& remote,
                         notice_sink const& notify) {
  mirror source{records.folder(), remote};
  source.fetch();
  return take_records(records, source, notify);
}

}  // namespace perflane
