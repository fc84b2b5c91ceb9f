#include "store/store.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "record/record_json.hpp"
#include "store/damage.hpp"
#include "store/index.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"

namespace perflane {
namespace {

// Some of FastVideo's records have no time, and a file's name needs one.
std::string timestamp_for_name(record const& added) {
  return format_timestamp(added.time == instant::min() ? now() : added.time);
}

/// Relative to the store.
fs::path folder_for(record const& added) {
  return benchmark_folder(added.identity.benchmark_id) /
         (added.batch.empty() ? timestamp_for_name(added).substr(0, 7) : batch_folder(added.batch));
}

fs::path write_into(fs::path const& folder, record const& added) {
  auto const& commit = added.origin.commit;
  auto const stem = fmt::format("{}_{:.64}", safe_file_name(timestamp_for_name(added)),
                                commit.empty() ? "unknown" : safe_file_name(commit));
  auto const text = to_text(to_json(added));
  auto file = folder / (stem + ".json");
  for (int copy = 2; !create_atomically(file, text); ++copy) {
    file = folder / fmt::format("{}_{}.json", stem, copy);
  }
  return file;
}

}  // namespace

fs::path default_store_folder() {
  if (auto const chosen = environment("PERFLANE_STORE"); !chosen.empty()) {
    return chosen;
  }
  if (fs::path const data = environment("XDG_DATA_HOME"); data.is_absolute()) {
    return data / "perflane/store";
  }
  if (fs::path const home = environment("HOME"); !home.empty()) {
    return home / ".local/share/perflane/store";
  }
  throw input_error{
      "HOME is not set, so there is no default store; set PERFLANE_STORE to a folder"};
}

std::string safe_file_name(std::string_view text) {
  std::string name;
  for (char const letter : text) {
    auto const byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0 || letter == '.' || letter == '-') {
      name += letter;
    } else if ((byte & 0xC0U) != 0x80U) {  // One mark for each code point, not each byte.
      name += '_';
    }
  }
  return name.empty() || name.front() == '.' ? '_' + name : name;
}

void make_private_folder(fs::path const& folder) {
  if (!fs::exists(folder)) {
    std::ignore = create_atomically(folder / ".gitignore", "*\n");
  }
}

/// What a store remembers from one call to the next.
class store::reader {
 public:
  using scope = record_index::scope;

  reader(fs::path const& folder, warning_sink warn)
      : folder_{folder}, cache_{folder}, warn_{std::move(warn)} {}

  /// Calls `query` on an index that has caught up, unless there is no store yet.
  void ask(scope depth, std::function<void(record_index&)> const& query) {
    if (!fs::exists(fs::symlink_status(folder_))) {
      return;
    }
    std::ignore = fs::canonical(folder_);  // A link to a share that is not mounted is no new store.
    cache_.use([&](record_index& index) {
      refresh(index, depth);
      query(index);
    });
  }

  void refresh(record_index& index, scope depth) {
    unreadable_ = index.refresh(depth);
    for (auto const& stray : unreadable_) {
      warn_once(stray.problem);
    }
  }

  /// As of the last refresh.
  [[nodiscard]] std::vector<unreadable_file> const& unreadable() const { return unreadable_; }

  std::optional<record> load(std::string const& file) {
    try {
      return read_record(folder_ / file);
    } catch (input_error const& error) {
      warn_once(error.what());
      return std::nullopt;
    }
  }

  std::set<std::string> files_that_hold(record_index& index, record const& run) {
    std::set<std::string> files;
    index.each_at(run.time, [&](record_summary const& listed) {
      if (listed.benchmark_id == run.identity.benchmark_id &&
          listed.cohort == run.identity.cohort) {
        if (auto const whole = load(listed.file); whole && whole->is_same_run(run)) {
          files.insert(listed.file);
        }
      }
    });
    return files;
  }

 private:
  void warn_once(std::string const& problem) {
    if (warned_.insert(problem).second) {
      warn_("skipped a file in the store: " + problem);
    }
  }

  fs::path folder_;
  index_cache cache_;
  warning_sink warn_;
  std::set<std::string> warned_;
  std::vector<unreadable_file> unreadable_;
};

store::store(fs::path folder, warning_sink warn)
    : folder_{std::move(folder)}, reader_{std::make_shared<reader>(folder_, std::move(warn))} {}

void store::for_each(visitor const& visit) const {
  for_each_file([&](record_summary const& listed) {
    if (listed.action.kind == action_kind::none) {
      visit(listed);
    }
  });
}

void store::for_each_file(visitor const& visit) const {
  // Copied out first, so that a slow visitor keeps no other process waiting.
  std::vector<std::string> encoded;
  reader_->ask(reader::scope::every_file,
               [&](record_index& index) { encoded = index.encoded_summaries(); });
  record_summary summary;
  for (auto const& bytes : encoded) {
    if (decode_summary(bytes, summary)) {
      visit(summary);
    }
  }
}

std::optional<record> store::load(record_summary const& listed) const {
  return reader_->load(listed.file);
}

bool store::holds(record const& run) const {
  bool found = false;
  reader_->ask(reader::scope::changed_folders,
               [&](record_index& index) { found = !reader_->files_that_hold(index, run).empty(); });
  return found;
}

std::map<std::string, history_replay> store::replay(
    std::function<bool(record_summary const&)> const& is_wanted) const {
  std::map<std::string, history_replay> works;
  reader_->ask(reader::scope::every_file, [&](record_index& index) {
    works.clear();
    index.each_trusted(nullptr, [&](record_summary const& past) {
      if (!is_wanted || is_wanted(past)) {
        works[past.cohort.work_key()].add(past);
      }
    });
  });
  return works;
}

std::vector<standing_baseline> store::baselines() const {
  std::vector<standing_baseline> standing;
  for (auto const& [key, work] : replay()) {
    for (auto const& [ids, found] : work.lineages()) {
      if (found.has_values && ids.is_complete()) {
        standing.push_back(
            {found.newest, found.machines, work.mute_on(found.newest.lane, now()).has_value()});
      }
    }
  }
  return standing;
}

history store::history_of(identity const& subject, provenance const& origin,
                          record const* judged) const {
  auto const wanted = summarize(
      {.identity = subject, .origin = origin, .measured = {.machine_id = subject.machine_id()}});
  history_replay work;
  std::vector<std::string> files;
  history found;
  auto const choose = [&](record_index& index) {
    auto const left_out =
        judged == nullptr ? std::set<std::string>{} : reader_->files_that_hold(index, *judged);
    work = {};
    index.each_trusted(&subject.cohort, [&](record_summary const& past) {
      work.add(past, left_out.contains(past.file));
    });
    files = work.files_for(wanted);
    found.damage = damage_to(subject.benchmark_id, work.lineage_for(wanted), reader_->unreadable(),
                             index, folder_);
  };
  reader_->ask(reader::scope::changed_folders, [&](record_index& index) {
    choose(index);
    // People do edit records by hand, which leaves no trace on their folders.
    if (!index.is_current_for(subject.cohort) ||
        !std::ranges::all_of(files, [&](auto const& file) { return index.is_current(file); })) {
      reader_->refresh(index, reader::scope::every_file);
      choose(index);
    }
  });

  for (auto const& file : files) {
    try {
      found.records.push_back(read_baseline_record(folder_ / file));
    } catch (input_error const& error) {
      found.damage = found.damage.empty() ? as_damage(error.what()) : found.damage;
    }
  }
  auto const* const in_force = work.lineage_for(wanted);
  found.batch = in_force == nullptr ? "" : in_force->batch;
  found.slow_runs = in_force == nullptr ? 0 : in_force->had_slow_attempt.count();
  found.mute = work.mute_on(subject.lane, now());
  found.was_withdrawn = work.has_withdrawn(subject.cohort);
  found.next_sequence = work.next_sequence();
  return found;
}

fs::path store::append(record const& added) const {
  return write_into(folder_ / folder_for(added), added);
}

void store::append_batch(std::span<record const> batch) const {
  auto const target = folder_ / folder_for(batch.front());
  auto const draft = target.parent_path() / (".draft-" + target.filename().string());
  try {
    for (auto const& added : batch) {
      write_into(draft, added);
    }
    fs::rename(draft, target);
  } catch (...) {
    std::error_code never_read;
    fs::remove_all(draft, never_read);
    throw;
  }
}

}  // namespace perflane
