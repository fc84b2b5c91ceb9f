#include "store/index.hpp"

#include <deque>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include "record/record_json.hpp"
#include "store/checkpoint.hpp"
#include "store/folder_listing.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

// Paths are relative to the store. Subfolders are joined by '/', which no name can hold.
constexpr char const* index_tables = R"(
  CREATE TABLE IF NOT EXISTS folders (path PRIMARY KEY, stamp, subfolders) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS records
    (folder, name, stamp, work, time, trusted, rank, batch, config, summary);
  CREATE UNIQUE INDEX IF NOT EXISTS by_path ON records (folder, name, stamp);
  CREATE INDEX IF NOT EXISTS by_work ON records (work, time);
  CREATE INDEX IF NOT EXISTS by_rank ON records (work, rank, batch, time, folder, name) WHERE trusted;
  CREATE INDEX IF NOT EXISTS by_config ON records (config, work);
  CREATE INDEX IF NOT EXISTS by_time ON records (time, folder, name);
  CREATE TABLE IF NOT EXISTS replays (work PRIMARY KEY, checkpoint);
  CREATE TRIGGER IF NOT EXISTS gained AFTER INSERT ON records WHEN new.trusted
    BEGIN INSERT OR REPLACE INTO replays VALUES (new.work, NULL); END;
  CREATE TRIGGER IF NOT EXISTS lost AFTER DELETE ON records WHEN old.trusted
    BEGIN INSERT OR REPLACE INTO replays VALUES (old.work, NULL); END;
)";

/// How many of a benchmark's newest files a verdict checks for an edit in place.
constexpr std::int64_t watched_records = 1000;

struct indexed_folder {
  std::int64_t stamp = 0;
  std::vector<std::string> subfolders;
};

SQLite::Database& with_tables(SQLite::Database& data) {
  data.exec(index_tables);
  return data;
}

/// A statement with its parameters bound.
template <typename... Values>
SQLite::Statement query(SQLite::Database& data, char const* text, Values const&... values) {
  SQLite::Statement prepared{data, text};
  SQLite::bind(prepared, values...);
  return prepared;
}

void visit_rows(SQLite::Statement& rows, record_index::visitor const& visit) {
  record_summary summary;
  while (rows.executeStep()) {
    if (!decode_summary(rows.getColumn(0).getString(), summary)) {
      throw SQLite::Exception{"a summary fails its checksum", SQLITE_CORRUPT};
    }
    visit(summary);
  }
}

std::map<std::string, indexed_folder> indexed_folders(SQLite::Database& data) {
  std::map<std::string, indexed_folder> folders;
  for (auto rows = SQLite::Statement{data, "SELECT path, stamp, subfolders FROM folders"};
       rows.executeStep();) {
    folders.emplace(
        rows.getColumn(0).getString(),
        indexed_folder{rows.getColumn(1).getInt64(), split(rows.getColumn(2).getString(), '/')});
  }
  return folders;
}

}  // namespace

record read_record(fs::path const& file) {
  auto const document = read_json(file, json_source::generated);
  return parse_record({document, file.string()});
}

record_index::record_index(SQLite::Database& data, fs::path root)
    : data_{&with_tables(data)},
      root_{std::move(root)},
      insert_{data, "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"} {}

std::vector<unreadable_file> record_index::refresh(scope depth) {
  auto unvisited = indexed_folders(*data_);
  std::vector<unreadable_file> problems;
  std::set<std::pair<std::uint64_t, std::uint64_t>> entered;
  for (std::deque<fs::path> queue{fs::path{}}; !queue.empty(); queue.pop_front()) {
    auto const& folder = queue.front();
    auto const state = state_of(root_ / folder);
    if (!state || !entered.insert(state->inode).second) {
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
    query(*data_, "DELETE FROM records WHERE folder = ?", gone).exec();
    query(*data_, "DELETE FROM folders WHERE path = ?", gone).exec();
  }
  return problems;
}

std::vector<std::string> record_index::rescan(fs::path const& folder, std::int64_t stamp,
                                              std::vector<unreadable_file>& problems) {
  auto listing = list_folder(root_ / folder);
  auto& unindexed = listing.json_files;
  std::vector<std::int64_t> outdated;
  auto rows =
      query(*data_, "SELECT name, stamp, rowid FROM records WHERE folder = ?", folder.native());
  while (rows.executeStep()) {
    if (auto const found = unindexed.find(rows.getColumn(0).getString());
        found != unindexed.end() && found->second == rows.getColumn(1).getInt64()) {
      unindexed.erase(found);
    } else {
      outdated.push_back(rows.getColumn(2).getInt64());
    }
  }
  for (auto const row : outdated) {
    query(*data_, "DELETE FROM records WHERE rowid = ?", row).exec();
  }

  // A broken file may be one that another tool is still writing, so its folder is never trusted.
  bool must_look_again = listing.has_links;
  for (auto const& [name, written] : unindexed) {
    try {
      add(folder / name, written);
    } catch (input_error const& error) {
      problems.push_back({folder / name, error.what()});
      must_look_again = true;
    }
  }
  // It writes only what differs, so that a refresh which finds nothing new flushes nothing.
  query(*data_,
        "INSERT INTO folders VALUES (?1, ?2, ?3) ON CONFLICT (path) DO UPDATE "
        "SET stamp = ?2, subfolders = ?3 WHERE stamp IS NOT ?2 OR subfolders IS NOT ?3",
        folder.native(), must_look_again ? std::int64_t{0} : stamp,
        fmt::to_string(fmt::join(listing.folders, "/")))
      .exec();
  return std::move(listing.folders);
}

void record_index::add(fs::path const& file, std::int64_t stamp) {
  auto const whole = read_record(root_ / file);
  auto summary = summarize(whole);
  summary.file = file;
  auto const bytes = encode_summary(summary);
  insert_.reset();
  SQLite::bind(insert_, file.parent_path().native(), file.filename().native(), stamp,
               summary.cohort.work_key(), whole.time.time_since_epoch().count(),
               whole.is_trusted() ? 1 : 0, summary.rank(), summary.batch, summary.config_id);
  insert_.bind(10, bytes.data(), static_cast<int>(bytes.size()));
  insert_.exec();
}

bool record_index::stamps_hold(SQLite::Statement rows) const {
  while (rows.executeStep()) {
    if (stamp_of(root_ / rows.getColumn(0).getString() / rows.getColumn(1).getString()) !=
        rows.getColumn(2).getInt64()) {
      return false;
    }
  }
  return true;
}

bool record_index::is_current_for(cohort const& subject) {
  return stamps_hold(query(
      *data_, "SELECT folder, name, stamp FROM records WHERE work = ? ORDER BY time DESC LIMIT ?",
      subject.work_key(), watched_records));
}

bool record_index::is_current(fs::path const& file) {
  return stamps_hold(query(*data_,
                           "SELECT folder, name, stamp FROM records WHERE folder = ? AND name = ?",
                           file.parent_path().native(), file.filename().native()));
}

std::vector<std::string> record_index::encoded_summaries() {
  std::vector<std::string> all;
  SQLite::Statement rows{*data_, "SELECT summary FROM records ORDER BY time, folder, name"};
  visit_rows(rows, [&](record_summary const&) { all.push_back(rows.getColumn(0).getString()); });
  return all;
}

bool record_index::has_records_in(fs::path const& folder) {
  return query(*data_, "SELECT 1 FROM records WHERE folder = ?", folder.native()).executeStep();
}

std::vector<std::string> record_index::works(std::optional<std::string> const& config_id) {
  std::vector<std::string> keys;
  auto rows = config_id
                  ? query(*data_, "SELECT DISTINCT work FROM records WHERE config = ?", *config_id)
                  : SQLite::Statement{*data_, "SELECT work FROM replays"};
  while (rows.executeStep()) {
    keys.push_back(rows.getColumn(0).getString());
  }
  return keys;
}

history_replay record_index::replay_of(std::string const& work) {
  checkpoint kept;
  if (auto row = query(*data_, "SELECT checkpoint FROM replays WHERE work = ?", work);
      row.executeStep() && decode_checkpoint(row.getColumn(0).getString(), kept)) {
    return std::move(kept.state);
  }
  kept = {};
  each_trusted(&work, [&](record_summary const& past) { kept.state.add(past); });
  auto const bytes = encode_checkpoint(kept);
  SQLite::Statement update{*data_, "UPDATE replays SET checkpoint = ? WHERE work = ?"};
  update.bind(1, bytes.data(), static_cast<int>(bytes.size()));
  update.bind(2, work);
  update.exec();
  return std::move(kept.state);
}

bool is_replayed_before(record_summary const& left, record_summary const& right) {
  auto const place = [](record_summary const& run) {
    return std::tuple{run.rank(), std::string_view{run.batch}, run.time};
  };
  auto const name = [](fs::path const& file) {
    return std::pair{file.parent_path().string(), file.filename().string()};
  };
  return place(left) != place(right) ? place(left) < place(right)
                                     : name(left.file) < name(right.file);
}

void record_index::each_trusted(std::string const* work, visitor const& visit) {
  // The index `by_rank` has the order above, so a long history needs no sorting.
  auto const text = fmt::format(
      "SELECT summary FROM records WHERE trusted {} ORDER BY work, rank, batch, time, folder, name",
      work == nullptr ? "" : "AND work = ?");
  SQLite::Statement rows{*data_, text};
  if (work != nullptr) {
    rows.bind(1, *work);
  }
  visit_rows(rows, visit);
}

void record_index::each_at(instant time, visitor const& visit) {
  auto rows = query(*data_, "SELECT summary FROM records WHERE time = ? ORDER BY folder, name",
                    time.time_since_epoch().count());
  visit_rows(rows, visit);
}

}  // namespace perflane
