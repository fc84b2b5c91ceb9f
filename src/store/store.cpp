#include "store/store.hpp"

#include <cctype>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "record/record_json.hpp"
#include "store/damage.hpp"
#include "store/pack.hpp"
#include "store/reader.hpp"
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

void visit_encoded(std::vector<std::string> const& encoded, store::visitor const& visit) {
  record_summary summary;
  for (auto const& bytes : encoded) {
    if (decode_summary(bytes, summary)) {
      visit(summary);
    }
  }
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
  visit_encoded(encoded, visit);
}

void store::for_each_trusted(visitor const& visit) const {
  std::vector<std::string> encoded;
  reader_->ask(reader::scope::every_file, [&](record_index& index) {
    encoded.clear();
    index.each_trusted(nullptr, [&](auto const& past) { encoded.push_back(encode_summary(past)); });
  });
  visit_encoded(encoded, visit);
}

std::optional<record> store::load(record_summary const& listed) const {
  auto found = reader_->load(listed);
  if (found || blob_of_packed_file(listed.file).empty() || listed.time == instant{}) {
    return found;
  }
  // It is the newest record of a baseline, so it comes with that baseline's history.
  for (auto& past :
       history_of({.benchmark_id = listed.benchmark_id, .cohort = listed.cohort}).records) {
    if (past.time == listed.time && past.identity.cohort == listed.cohort) {
      return std::move(past);
    }
  }
  return std::nullopt;
}

void store::unpack_at(cohort const& ids, instant time) const {
  if (!reader_->resume(ids.work_key()).may_have_packed(time)) {
    return;
  }
  if (auto const problem = reader_->fetch_packs(*this, ids.work_key()); !problem.empty()) {
    throw std::system_error{std::make_error_code(std::errc::no_message_available), problem};
  }
}

bool store::holds(record const& run) const {
  auto const is_here = [&] {
    bool found = false;
    reader_->ask(reader::scope::changed_folders, [&](record_index& index) {
      found = !reader_->files_that_hold(index, run).empty();
    });
    return found;
  };
  if (is_here()) {
    return true;
  }
  unpack_at(run.identity.cohort, run.time);
  return is_here();
}

std::map<std::string, history_replay> store::replay(
    std::function<bool(record_summary const&)> const& is_wanted) const {
  auto found = reader_->replay(*this, reader::scope::every_file, std::nullopt, is_wanted);
  if (!is_wanted && !found.gaps.empty()) {
    throw std::runtime_error{*found.gaps.begin()};
  }
  return std::move(found.works);
}

std::set<std::string> store::gaps() const {
  return reader_->is_whole()
             ? std::set<std::string>{}
             : reader_->replay(*this, reader::scope::changed_folders, std::nullopt, {}).gaps;
}

void store::fetch_all_packs() const { reader_->fetch_all_packs(*this); }

std::vector<standing_baseline> store::baselines(std::optional<std::string> const& config_id) const {
  std::vector<standing_baseline> standing;
  for (auto const& [key, work] :
       reader_->replay(*this, reader::scope::changed_folders, config_id, {}).works) {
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
  auto here = reader_->history_of(subject, origin, judged);
  // It goes round again only if a pull has put a checkpoint back meanwhile.
  while (here.needs_packs) {
    if (auto const problem = reader_->fetch_packs(*this, subject.cohort.work_key());
        !problem.empty()) {
      here.found.damage = here.found.damage.empty() ? problem : here.found.damage;
      break;
    }
    here = reader_->history_of(subject, origin, judged);
  }
  return std::move(here.found);
}

void store::copy_histories(std::span<identity const> subjects, store const& copies) const {
  store_extent extent;
  std::set<std::string> copied;
  for (auto const& subject : subjects) {
    auto const work = subject.cohort.work_key();
    if (!extent.packed_works.contains(work_folder(work)) &&
        reader_->copy_checkpoint(work, copies.folder())) {
      extent.packed_works.insert(work_folder(work));
    }
    bool const is_packed = extent.packed_works.contains(work_folder(work));
    auto const found =
        is_packed ? reader_->history_of(subject, {}, nullptr).found : history_of(subject);
    if (!found.damage.empty()) {
      throw std::runtime_error{fmt::format("{}: {}", subject.benchmark_id, found.damage)};
    }
    for (auto const& past : found.records) {
      if (!is_packed && copied.insert(json_line(to_json(past))).second) {
        copies.append(past);
      }
    }
  }
  packed_parts{copies.folder()}.set_extent(extent);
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
