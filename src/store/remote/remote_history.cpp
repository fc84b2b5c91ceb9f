#include "store/remote/remote_history.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "store/packed_parts.hpp"
#include "support/text.hpp"

namespace perflane {

remote_history::remote_history(store const& records, mirror& source)
    : records_{&records}, source_{&source}, here_{records_by_blob(records)}, there_{source} {
  find_packed_records();
  auto oldest = instant::max();
  for (auto const& [blob, run] : here_) {
    oldest = source.past_objects().contains(blob) ? oldest : std::min(oldest, run.time);
  }
  source.recall_history_at(oldest);
  refuse_part_of_another_remote();
  refuse_emptied_remote();
}

std::map<std::string, record_summary> remote_history::unshared() const {
  std::map<std::string, record_summary> found;
  for (auto const& [blob, run] : here_) {
    if (!source_->past_objects().contains(blob)) {
      found.emplace(blob, run);
    }
  }
  return found;
}

void remote_history::find_packed_records() {
  if (there_.works.empty()) {
    return;
  }
  std::map<std::string, std::set<std::string>> times;  // by work
  for (auto const& [blob, run] : here_) {
    if (!there_.loose_blobs.contains(blob)) {
      times[run.cohort.work_key()].insert(pack_time(run.time));
    }
  }
  blobs_by_path packs;
  for (auto const& [key, sought] : times) {
    auto const work = there_.works.find(work_folder(key));
    if (work == there_.works.end()) {
      continue;
    }
    for (auto const& pack : work->second.packs) {
      auto const label = pack_label::of(pack.first);
      if (auto const next = sought.lower_bound(label.from);
          next != sought.end() && label.spans(*next)) {
        packs.insert(pack);
      }
    }
  }
  open_packs(packs, nullptr);
}

void remote_history::open_packs(blobs_by_path const& packs, download* incoming) {
  source_->read(packs, [&](auto const& path, auto const&, std::string_view text) {
    opened_packs_.insert(path);
    bool is_all_here = true;
    for (auto const& packed :
         open_pack(*source_, path, text, there_.works.at(work_of_path(path)).damage)) {
      packed_.insert(packed.blob);
      is_all_here = is_all_here && here_.contains(packed.blob);
      if (incoming != nullptr) {
        incoming->add(packed);
      }
    }
    if (is_all_here) {
      packs_all_here_.insert(path);
    }
  });
}

bool remote_history::may_hold(std::string const& blob, record_summary const& run) const {
  if (there_.loose_blobs.contains(blob) || packed_.contains(blob)) {
    return true;
  }
  auto const work = there_.works.find(work_folder(run.cohort.work_key()));
  return work != there_.works.end() && !work->second.damage.empty();
}

// That is an accident, and following it would switch the gate off.
void remote_history::refuse_emptied_remote() const {
  if (std::ranges::any_of(here_,
                          [&](auto const& own) { return may_hold(own.first, own.second); })) {
    return;
  }
  // Every baseline of such a store may lie in its checkpoints, and none in its files.
  auto const packed_works = packed_parts{records_->folder()}.extent().packed_works;
  std::string lost;
  for (auto const& name : packed_works) {
    lost = there_.works.contains(name) ? lost : fmt::format("those in {}{}", packs_folder, name);
  }
  for (auto const& [blob, run] : here_) {
    if ((run.eligible || !packed_works.empty()) && source_->past_objects().contains(blob)) {
      lost = run.file;
    }
  }
  if (!lost.empty()) {
    throw remote_error{fmt::format(
        "the remote no longer holds any record that it shared with this store, such as {}. The "
        "baselines here stay. Restore the remote{}; if it was emptied on purpose, start a new "
        "store",
        lost, packed_works.empty() ? ", or push them to a new one" : "")};
  }
}

// A push would leave out the records that the store lacks, and a pull would forget that it does.
void remote_history::refuse_part_of_another_remote() {
  packed_parts const parts{records_->folder()};
  auto const commit = parts.extent().commit;
  auto const is_known = [&] { return commit.empty() || source_->past_objects().contains(commit); };
  if (!is_known()) {
    source_->recall_history_at(instant::min());
  }
  if (!is_known()) {
    throw remote_error{fmt::format(
        "this store has only a part of another remote's history. Run `perflane pull` on that "
        "remote first; {}",
        parts.last_resort())};
  }
}

std::vector<packed_record> open_pack(mirror& source, std::string const& path, std::string_view text,
                                     std::string& damage) {
  auto contents = read_pack(text);
  if (!contents.problem.empty()) {
    damage = fmt::format(
        "the pack {} on the remote is damaged ({}), and the baseline may rest on it. Revert the "
        "commit that changed it, and pull; if that part is lost for good, delete each damaged "
        "line and end the pack with the line {}",
        path, contents.problem, trimmed(std::string{pack_end}));
  }
  std::vector<std::string> blobs(contents.records.size());
  std::ranges::transform(contents.records, blobs.begin(), &packed_record::blob);
  source.remember_packed(blobs);
  return std::move(contents.records);
}

}  // namespace perflane
