#include "store/reader.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "store/damage.hpp"
#include "store/pack.hpp"
#include "store/remote/sync.hpp"
#include "support/environment.hpp"

namespace perflane {
namespace {

std::string about_skipped(std::string const& problem) {
  return "skipped a file in the store: " + problem;
}

}  // namespace

bool resumed_replay::may_have_packed(instant time) const {
  return has_checkpoint() && std::ranges::any_of(part->point.packs, [&](auto const& pack) {
           return pack_label::of(pack.first).spans(pack_time(time));
         });
}

void resumed_replay::add(record_summary const& past, bool is_judged) {
  if (!has_checkpoint() || past.rank() > part->point.horizon) {
    state.add(past, is_judged);
  } else if (is_judged || !part->covered.contains(past.file)) {
    needs_packs = true;
  }
}

store::reader::reader(fs::path const& folder, warning_sink warn)
    : folder_{folder}, cache_{folder}, parts_{folder}, warn_{std::move(warn)} {}

void store::reader::ask(scope depth, std::function<void(record_index&)> const& query) {
  if (!fs::exists(fs::symlink_status(folder_))) {
    return;
  }
  std::ignore = fs::canonical(folder_);  // A link to a share that is not mounted is no new store.
  cache_.use([&](record_index& index) {
    refresh(index, depth);
    query(index);
  });
}

void store::reader::refresh(record_index& index, scope depth) {
  unreadable_ = index.refresh(depth);
  for (auto const& stray : unreadable_) {
    warn_once(about_skipped(stray.problem));
  }
}

std::optional<record> store::reader::load(record_summary const& listed) {
  try {
    auto const blob = blob_of_packed_file(listed.file);
    if (blob.empty()) {
      return read_record(folder_ / listed.file);
    }
    auto const pack = parts_.records_of(work_folder(listed.cohort.work_key()));
    if (auto const packed = find_in_pack(pack, blob)) {
      return parse_packed_record(*packed);
    }
    warn_once("Some older records are left out; `perflane pull` fetches them from their packs.");
    return std::nullopt;
  } catch (input_error const& error) {
    warn_once(about_skipped(error.what()));
    return std::nullopt;
  }
}

std::set<std::string> store::reader::files_that_hold(record_index& index, record const& run) {
  std::set<std::string> files;
  index.each_at(run.time, [&](record_summary const& listed) {
    if (listed.benchmark_id == run.identity.benchmark_id && listed.cohort == run.identity.cohort) {
      if (auto const whole = load(listed); whole && whole->is_same_run(run)) {
        files.insert(listed.file);
      }
    }
  });
  return files;
}

bool store::reader::is_whole() const {
  auto const extent = parts_.extent();
  return extent.packed_works.empty() && !extent.is_unfinished;
}

resumed_replay store::reader::resume(std::string const& work) const {
  return {.part = parts_.read(work_folder(work), parts_.extent())};
}

std::map<std::string, resumed_replay> store::reader::resume_all(std::set<std::string>& gaps) const {
  std::map<std::string, resumed_replay> works;
  auto const extent = parts_.extent();
  for (auto const& name : extent.packed_works) {
    if (resumed_replay resumed{.part = parts_.read(name, extent)}; resumed.has_checkpoint()) {
      auto& place = works[resumed.part->point.work];
      place = std::move(resumed);
    } else {
      gaps.insert(resumed.part->damage);
    }
  }
  if (extent.is_unfinished) {
    gaps = {parts_.about_unfinished_pull()};
  }
  return works;
}

replayed_store store::reader::replay(store const& records, scope depth,
                                     std::optional<std::string> const& config_id,
                                     std::function<bool(record_summary const&)> const& is_wanted) {
  std::map<std::string, resumed_replay> works;
  replayed_store found;
  auto const replay_all = [&](record_index& index) {
    works = config_id ? decltype(works){} : resume_all(found.gaps);
    for (auto const& key : index.works(config_id)) {
      auto& work = works.contains(key) ? works[key] : works[key] = resume(key);
      if (!work.has_checkpoint() && !is_wanted) {
        work.state = index.replay_of(key);
        continue;
      }
      index.each_trusted(&key, [&](record_summary const& past) {
        if (!is_wanted || is_wanted(past)) {
          work.add(past);
        }
      });
    }
  };
  auto const between_pulls = [&] {
    // Only a pull gives `is_wanted`, and it has the lock.
    auto const lock = is_wanted ? std::nullopt : parts_.lock();
    ask(depth, replay_all);
  };
  between_pulls();
  if (!is_wanted && fetch_needed_packs(records, works, found.gaps)) {
    between_pulls();
  }
  for (auto& [key, work] : works) {
    found.works[key] = std::move(work.state);
  }
  return found;
}

store::reader::local_history store::reader::history_of(identity const& subject,
                                                       provenance const& origin,
                                                       record const* judged) {
  auto const wanted = summarize(
      {.identity = subject, .origin = origin, .measured = {.machine_id = subject.machine_id()}});
  auto const key = subject.cohort.work_key();
  auto const between_pulls = parts_.lock();
  auto const start = resume(key);
  auto work = start;
  std::vector<std::string> files;
  local_history here;
  auto& found = here.found;
  auto const choose = [&](record_index& index) {
    auto const left_out =
        judged == nullptr ? std::set<std::string>{} : files_that_hold(index, *judged);
    work = start;
    index.each_trusted(
        &key, [&](record_summary const& past) { work.add(past, left_out.contains(past.file)); });
    files = work.state.files_for(wanted);
    found.damage = damage_to(subject.benchmark_id, work.state.lineage_for(wanted), unreadable_,
                             index, folder_);
  };
  ask(scope::changed_folders, [&](record_index& index) {
    choose(index);
    // People do edit records by hand, which leaves no trace on their folders.
    if (!index.is_current_for(subject.cohort) ||
        !std::ranges::all_of(files, [&](auto const& file) { return index.is_current(file); })) {
      refresh(index, scope::every_file);
      choose(index);
    }
  });

  open_records(files, key, here);
  here.needs_packs = here.needs_packs || work.needs_packs ||
                     (judged != nullptr && work.may_have_packed(judged->time)) ||
                     (work.has_checkpoint() && !found.damage.empty());
  if (parts_.extent().is_unfinished) {
    found.damage = parts_.about_unfinished_pull();
    here.needs_packs = false;
  } else if (work.part && !work.part->damage.empty()) {
    found.damage = work.part->damage;
  }
  auto const* const in_force = work.state.lineage_for(wanted);
  found.batch = in_force == nullptr ? "" : in_force->batch;
  found.slow_runs = in_force == nullptr ? 0 : in_force->had_slow_attempt.count();
  found.mute = work.state.mute_on(subject.lane, now());
  found.was_withdrawn = work.state.has_withdrawn(subject.cohort);
  found.next_sequence = work.state.next_sequence();
  return here;
}

void store::reader::open_records(std::vector<std::string> const& files, std::string const& work,
                                 local_history& here) const {
  auto const pack = parts_.records_of(work_folder(work));
  auto& found = here.found;
  for (auto const& file : files) {
    try {
      if (auto const blob = blob_of_packed_file(file); blob.empty()) {
        found.records.push_back(read_baseline_record(folder_ / file));
      } else if (auto const packed = find_in_pack(pack, blob)) {
        found.records.push_back(as_baseline_record(parse_packed_record(*packed), packed->path));
      } else {
        here.needs_packs = true;
      }
    } catch (input_error const& error) {
      found.damage = found.damage.empty() ? as_damage(error.what()) : found.damage;
    }
  }
}

bool store::reader::copy_checkpoint(std::string const& work, fs::path const& target) {
  auto const between_pulls = parts_.lock();
  auto resumed = resume(work);
  if (!resumed.has_checkpoint()) {
    return false;
  }
  ask(scope::changed_folders, [&](record_index& index) {
    index.each_trusted(&work, [&](record_summary const& past) {
      fs::create_directories((target / past.file).parent_path());
      fs::copy_file(folder_ / past.file, target / past.file, fs::copy_options::skip_existing);
    });
  });
  auto const name = work_folder(work);
  resumed.part->commit = "";
  packed_parts{target}.write(name, *resumed.part, parts_.records_of(name));
  return true;
}

std::string store::reader::fetch_packs(store const& records, std::string const& work) {
  auto const remote = environment("PERFLANE_REMOTE");
  std::string problem = "PERFLANE_REMOTE is not set";
  try {
    if (!remote.empty()) {
      pull_packs_of(records, work, parse_remote(remote),
                    [&](auto const& text) { warn_once(text); });
      return {};
    }
  } catch (std::runtime_error const& error) {
    problem = error.what();
  }
  return fmt::format(
      "it needs records that are packed in {}{} on the remote, and cannot fetch them ({}). "
      "`perflane pull` fetches the whole history",
      packs_folder, work_folder(work), problem);
}

bool store::reader::fetch_needed_packs(store const& records,
                                       std::map<std::string, resumed_replay> const& works,
                                       std::set<std::string>& gaps) {
  bool has_fetched = false;
  for (auto const& [key, work] : works) {
    if (!work.needs_packs) {
      continue;
    }
    if (auto const problem = fetch_packs(records, key); problem.empty()) {
      has_fetched = true;
    } else {
      gaps.insert(problem);
    }
  }
  return has_fetched;
}

void store::reader::fetch_all_packs(store const& records) {
  if (is_whole()) {
    return;
  }
  auto const address = environment("PERFLANE_REMOTE");
  if (address.empty()) {
    throw input_error{
        fmt::format("{} has only the recent records of its remote; run `perflane pull --remote "
                    "URL` for the others",
                    folder_.string())};
  }
  auto const remote = parse_remote(address);
  warn_once(fmt::format("Fetching the packed history from {}.", remote.name));
  pull_records(records, remote, [&](auto const& text) { warn_once(text); });
}

void store::reader::warn_once(std::string const& warning) {
  if (warned_.insert(warning).second) {
    warn_(warning);
  }
}

}  // namespace perflane
