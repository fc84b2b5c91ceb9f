#include "store/remote/download.hpp"

#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "store/damage.hpp"

namespace perflane {
namespace {

constexpr char const* withdrawn_folder = ".withdrawn";

}  // namespace

blob_records records_by_blob(store const& records, std::string const* work) {
  blob_records found;
  records.for_each_file([&](record_summary const& run) {
    if (work == nullptr || run.cohort.work_key() == *work) {
      found.emplace(blob_of_file(records, run.file), run)->second.metrics =
          std::vector<metric_summary>{};
    }
  });
  return found;
}

std::string blob_of_file(store const& records, std::string const& file) {
  // The index has read it, so it is within the limit of a record.
  return git_blob_id(read_file(records.folder() / file, std::string::npos));
}

std::string name_with_blob(std::string const& path, std::string const& blob) {
  return fmt::format("{}_{:.12}.json", path.substr(0, path.rfind('.')), blob);
}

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

download::download(fs::path store_folder, blob_records const& here, notice_sink notify)
    : folder_{std::move(store_folder)}, here_{&here}, notify_{std::move(notify)} {}

void download::add(packed_record const& incoming) {
  if (has(incoming.blob)) {
    return;
  }
  added_.insert(incoming.blob);
  if (incoming.bytes.starts_with("version https://git-lfs")) {
    notify_(
        fmt::format("skipped {} on the remote: it is kept in Git LFS; take *.json out of "
                    "the remote's .gitattributes and add it again",
                    incoming.path));
  } else if (!is_there(incoming)) {
    make_way_if_damaged(incoming.path);
    drafts_.emplace_back(folder_ / incoming.path, incoming.bytes, atomic_file::flush::later);
    drafted_.push_back({.blob = incoming.blob, .path = incoming.path});
    if ((bytes_ += incoming.bytes.size()) > 4 * transfer_batch_bytes) {
      finish();
    }
  }
}

std::size_t download::finish() {
  if (!drafts_.empty()) {
    flush_disk_of(folder_);
  }
  for (std::size_t i = 0; i < drafts_.size(); ++i) {
    auto const& file = drafted_[i];
    if (drafts_[i].publish_as(folder_ / file.path) ||
        drafts_[i].publish_as(folder_ / name_with_blob(file.path, file.blob))) {
      ++written_;
    }
  }
  drafts_.clear();
  drafted_.clear();
  bytes_ = 0;
  return written_;
}

// A file that this release cannot read is kept for a later one, and is not written twice.
bool download::is_there(packed_record const& incoming) const {
  std::error_code absent;
  return fs::file_size(folder_ / incoming.path, absent) == incoming.bytes.size() &&
         read_file(folder_ / incoming.path, std::string::npos) == incoming.bytes;
}

void download::make_way_if_damaged(std::string const& path) const {
  try {
    if (fs::is_regular_file(folder_ / path)) {
      std::ignore = read_baseline_record(folder_ / path);
    }
  } catch (input_error const&) {
    set_aside(folder_, path);
    notify_(fmt::format("{} was damaged here, and is restored from the remote", path));
  }
}

}  // namespace perflane
