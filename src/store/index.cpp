#include "store/index.hpp"

#include <deque>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "support/json_text.hpp"
#include "gate/baseline.hpp"
#include "store/summary_codec.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

// Paths are relative to the store. Subfolders are joined by '/', which no name can hold.
constexpr char const* index_tables = R"(
  CREATE TABLE IF NOT EXISTS folders (path PRIMARY KEY, stamp, subfolders) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS records (folder, name, stamp, work, time, trusted, summary);
  CREATE UNIQUE INDEX IF NOT EXISTS by_path ON records (folder, name, stamp);
  CREATE INDEX IF NOT EXISTS by_work ON records (work, time, folder, name, trusted);
  CREATE INDEX IF NOT EXISTS by_time ON records (time, folder, name);
)";

/// How many of a benchmark's newest files a verdict checks for an edit in place.
constexpr std::int64_t watched_records = 1000;

struct indexed_folder {
  std::int64_t stamp = 0;
  std::vector<std::string> subfolders;
};

sqlite::database& with_tables(sqlite::database& data) {
  data.execute(index_tables);
  return data;
}

std::string work_key(cohort const& subject) {
  return fmt::format("{}\n{}\n{}", subject.workload_id, subject.variant_id,
                     subject.benchmark_version);
}

void visit_rows(sqlite::statement& rows, record_index::visitor const& visit) {
  record_summary summary;
  while (rows.step()) {
    if (!decode_summary(rows.bytes(0), summary)) {
      throw sqlite::damaged{"a summary fails its checksum"};
    }
    visit(summary);
  }
}

std::map<std::string, indexed_folder> indexed_folders(sqlite::database& data) {
  std::map<std::string, indexed_folder> folders;
  for (auto rows = data.prepare("SELECT path, stamp, subfolders FROM folders"); rows.step();) {
    folders.emplace(rows.bytes(0), indexed_folder{rows.number(1), split(rows.bytes(2), '/')});
  }
  return folders;
}

}  // namespace

record read_record(fs::path const& file) {
  return parse_record(read_json(file, json_source::generated), file.string());
}

record_index::record_index(sqlite::database& data, fs::path root)
    : data_{&with_tables(data)},
      root_{std::move(root)},
      insert_{data.prepare("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)")} {}

std::vector<std::string> record_index::refresh(scope depth) {
  auto unvisited = indexed_folders(*data_);
  std::vector<std::string> problems;
  std::set<std::pair<std::uint64_t, std::uint64_t>> entered;
  for (std::deque<fs::path> queue{fs::path{}}; !queue.empty(); queue.pop_front()) {
    auto const& folder = queue.front();
    auto const state = state_of(root_ / folder);
    if (!state || !entered.insert(state->identity).second) {
      continue;
    }
    auto const known = unvisited.extract(folder.string());
    bool const is_unchanged = depth == scope::changed_folders && known && state->stamp != 0 &&
                              known.mapped().stamp == state->stamp;
    for (auto const& name :
         is_unchanged ? known.mapped().subfolders : rescan(folder, state->stamp, problems)) {
      queue.push_back(folder / name);
    }
  }
  for (auto const& [gone, unused] : unvisited) {
    data_->prepare("DELETE FROM records WHERE folder = ?").with(gone).step();
    data_->prepare("DELETE FROM folders WHERE path = ?").with(gone).step();
  }
  return problems;
}

std::vector<std::string> record_index::rescan(fs::path const& folder, std::int64_t stamp,
                                              std::vector<std::string>& problems) {
  auto listing = list_folder(root_ / folder);
  auto& unindexed = listing.json_files;
  std::vector<std::int64_t> outdated;
  auto rows = data_->prepare("SELECT name, stamp, rowid FROM records WHERE folder = ?");
  for (rows.with(folder.native()); rows.step();) {
    if (auto const found = unindexed.find(std::string{rows.bytes(0)});
        found != unindexed.end() && found->second == rows.number(1)) {
      unindexed.erase(found);
    } else {
      outdated.push_back(rows.number(2));
    }
  }
  for (auto const row : outdated) {
    data_->prepare("DELETE FROM records WHERE rowid = ?").with(row).step();
  }

  // A broken file may be one that another tool is still writing, so its folder is never trusted.
  bool must_look_again = listing.has_links;
  for (auto const& [name, written] : unindexed) {
    try {
      add(folder / name, written);
    } catch (input_error const& error) {
      problems.emplace_back(error.what());
      must_look_again = true;
    }
  }
  // It writes only what differs, so that a refresh which finds nothing new flushes nothing.
  data_
      ->prepare(
          "INSERT INTO folders VALUES (?1, ?2, ?3) ON CONFLICT (path) DO UPDATE "
          "SET stamp = ?2, subfolders = ?3 WHERE stamp IS NOT ?2 OR subfolders IS NOT ?3")
      .with(folder.native(), must_look_again ? std::int64_t{0} : stamp,
            fmt::to_string(fmt::join(listing.folders, "/")))
      .step();
  return std::move(listing.folders);
}

void record_index::add(fs::path const& file, file_stamp stamp) {
  auto const whole = read_record(root_ / file);
  auto summary = summarize(whole);
  summary.file = file;
  insert_
      .with(file.parent_path().native(), file.filename().native(), stamp, work_key(whole.cohort),
            whole.time.time_since_epoch().count(), std::int64_t{is_trusted(whole) ? 1 : 0},
            encode_summary(summary))
      .step();
}

bool record_index::stamps_hold(sqlite::statement& rows) const {
  while (rows.step()) {
    if (stamp_of(root_ / rows.bytes(0) / rows.bytes(1)) != rows.number(2)) {
      return false;
    }
  }
  return true;
}

bool record_index::is_current_for(cohort const& subject) {
  auto rows = data_->prepare(
      "SELECT folder, name, stamp FROM records WHERE work = ? ORDER BY time DESC LIMIT ?");
  return stamps_hold(rows.with(work_key(subject), watched_records));
}

bool record_index::is_current(fs::path const& file) {
  auto rows =
      data_->prepare("SELECT folder, name, stamp FROM records WHERE folder = ? AND name = ?");
  return stamps_hold(rows.with(file.parent_path().native(), file.filename().native()));
}

std::vector<std::string> record_index::encoded_summaries() {
  std::vector<std::string> all;
  auto rows = data_->prepare("SELECT summary FROM records ORDER BY time, folder, name");
  visit_rows(rows, [&](record_summary const&) { all.emplace_back(rows.bytes(0)); });
  return all;
}

void record_index::each_trusted(cohort const& subject, visitor const& visit) {
  auto rows = data_->prepare(
      "SELECT summary FROM records WHERE work = ? AND trusted ORDER BY time, folder, name");
  visit_rows(rows.with(work_key(subject)), visit);
}

void record_index::each_at(instant time, visitor const& visit) {
  auto rows = data_->prepare("SELECT summary FROM records WHERE time = ? ORDER BY folder, name");
  visit_rows(rows.with(time.time_since_epoch().count()), visit);
}

}  // namespace perflane
