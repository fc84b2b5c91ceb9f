#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "store/packed_parts.hpp"
#include "store/remote/download.hpp"
#include "store/remote/remote_history.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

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

/// A whole store no longer notes which remote it is of. Under another address, that is known only
/// by its old commits, and what was purged from it would be pushed again.
void recall_history_if_whole(store_extent const& extent, mirror& source) {
  if (extent.packed_works.empty()) {
    source.recall_history_at(instant::min());
  }
}

}  // namespace

std::size_t remote_history::pull(pull_extent extent, notice_sink const& notify,
                                 std::string const& lane) {
  std::vector<std::string> withdrawn;
  std::map<std::string, record_summary> unshared;
  for (auto const& [blob, run] : here_) {
    if (!source_->past_objects().contains(blob)) {
      unshared.emplace(run.file, run);
    } else if (!may_hold(blob, run)) {
      withdrawn.push_back(run.file);
    }
  }

  download incoming{records_->folder(), here_, notify};
  auto wanted = there_.loose;
  std::erase_if(wanted, [&](auto const& file) { return incoming.has(file.second); });
  blobs_by_path checkpoints;
  for (auto const& [name, work] : there_.works) {
    for (auto const& [path, blob] : work.checkpoint_files) {
      if (extent == pull_extent::for_verdicts &&
          (lane.empty() || path == checkpoint_path(name) || path == checkpoint_path(name, lane))) {
        checkpoints.emplace(path, blob);
      }
    }
  }
  auto all_at_once = wanted;
  all_at_once.insert(checkpoints.begin(), checkpoints.end());
  source_->prefetch(all_at_once);
  std::erase_if(wanted, [&](auto const& file) {
    auto const bytes = source_->size_of(file.second);
    if (bytes > max_remote_file_bytes) {
      notify(fmt::format("skipped {} on the remote: at {} it is too large for a record", file.first,
                         format_bytes(bytes)));
    }
    return bytes > max_remote_file_bytes;
  });

  // From here to the end, no verdict rests on the store, however the pull stops.
  packed_parts const parts{records_->folder()};
  auto const lock = parts.lock();
  store_extent reached{source_->head(), true, parts.extent().packed_works};
  parts.set_extent(reached);
  set_aside(*records_, withdrawn, "have been removed or changed on the remote", notify);
  source_->read(wanted, [&](auto const& path, auto const& blob, std::string_view bytes) {
    incoming.add({blob, path, std::string{bytes}});
  });
  incoming.finish();
  reached.packed_works = take_checkpoints(checkpoints);
  unpack_all_but(reached.packed_works, incoming);
  for (auto const& [name, work] : there_.works) {
    if (!work.damage.empty()) {
      parts.write(name, {.commit = reached.commit, .damage = work.damage});
      reached.packed_works.insert(name);
      notify(work.damage);
    }
  }
  parts.set_extent(reached);
  set_aside(*records_, rival_files(*records_, unshared),
            "set a baseline in ignorance of the team's, which stands; to move that, run `perflane "
            "baseline accept` now",
            notify);
  recall_history_if_whole(reached, *source_);
  reached.is_unfinished = false;
  parts.set_extent(reached);
  return incoming.finish();
}

std::set<std::string> remote_history::take_checkpoints(blobs_by_path const& files) {
  if (files.empty()) {
    return {};
  }
  ranked_files trusted;
  records_->for_each_trusted([&](record_summary const& past) {
    trusted.emplace(past.cohort.work_key(), std::pair{past.rank(), past.file});
  });
  std::set<std::string> taken;
  // A lane's file sorts after its checkpoint, so a part is written once its folder has been read.
  std::string name;
  std::optional<packed_part> part;
  std::string carried;
  auto const write = [&] {
    if (part) {
      packed_parts{records_->folder()}.write(name, *part, carried);
      taken.insert(name);
    }
  };
  source_->read(files, [&](auto const& path, auto const&, std::string_view text) {
    if (work_of_path(path) != name) {
      write();
      name = work_of_path(path);
      part = part_from(name, text, trusted);
      carried.clear();
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    }
    carried.append(text).push_back('\n');
  });
  write();
  return taken;
}

std::optional<packed_part> remote_history::part_from(std::string const& name, std::string_view text,
                                                     ranked_files const& trusted) const {
  auto const& work = there_.works.at(name);
  // A store that has records of every pack is kept whole.
  bool const is_kept_whole = std::ranges::all_of(
      work.packs, [&](auto const& pack) { return opened_packs_.contains(pack.first); });
  auto point =
      is_kept_whole || !work.damage.empty() ? std::nullopt : there_.checkpoint_in(name, text);
  if (!point) {
    return std::nullopt;
  }
  packed_part part{.commit = source_->head(), .point = std::move(*point)};
  auto const [first, last] = trusted.equal_range(part.point.work);
  for (auto past = first; past != last && past->second.first <= part.point.horizon; ++past) {
    auto const blob = blob_of_file(*records_, past->second.second);
    if (!part.point.loose.contains(blob) && !packed_.contains(blob)) {
      return std::nullopt;  // A withdrawal, or a record that came late, comes before the horizon.
    }
    part.covered.insert(past->second.second);
  }
  return part;
}

void remote_history::unpack_all_but(std::set<std::string> const& left_packed, download& incoming) {
  blobs_by_path packs;
  for (auto const& [name, work] : there_.works) {
    if (!left_packed.contains(name)) {
      packs.insert(work.packs.begin(), work.packs.end());
    }
  }
  std::erase_if(packs, [&](auto const& pack) { return packs_all_here_.contains(pack.first); });
  open_packs(packs, &incoming);
  incoming.finish();
}

std::size_t pull_records(store const& records, remote_address const& remote,
                         notice_sink const& notify, pull_extent extent, std::string const& lane) {
  mirror source{records.folder(), remote};
  source.fetch();
  return remote_history{records, source}.pull(extent, notify, lane);
}

void pull_packs_of(store const& records, std::string const& work, remote_address const& remote,
                   notice_sink const& notify) {
  mirror source{records.folder(), remote};
  packed_parts const parts{records.folder()};
  auto const name = work_folder(work);
  auto const lock = parts.lock();
  auto extent = parts.extent();
  auto const part = parts.read(name, extent);
  if (!part || !part->damage.empty()) {
    return;  // Another process came first.
  }
  notify(
      fmt::format("Fetching the packed history in {}{} from {}.", packs_folder, name, remote.name));
  source.fetch();
  auto const here = records_by_blob(records, &work);
  download incoming{records.folder(), here, notify};
  std::string damage;
  source.read(part->point.packs, [&](auto const& path, auto const&, std::string_view text) {
    auto const contents = open_pack(source, path, text, damage);
    for (auto const& packed : contents) {
      incoming.add(packed);
    }
  });
  incoming.finish();
  if (damage.empty()) {
    extent.packed_works.erase(name);
  } else {
    parts.write(name, {.commit = extent.commit, .damage = damage});
  }
  recall_history_if_whole(extent, source);
  parts.set_extent(extent);
}

}  // namespace perflane
