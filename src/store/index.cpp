#include "store/index.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include "record/record_json.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// FAT, the coarsest file system, keeps times to 2 s.
constexpr std::chrono::seconds file_time_tick{2};

std::chrono::nanoseconds since_epoch(timespec const& time) {
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

/// A number that differs once a file has been written again, and survives a copy that keeps times.
/// Nothing if the file is not there.
std::optional<std::int64_t> stamp_of(fs::path const& file) {
  struct stat about {};
  if (::stat(file.c_str(), &about) != 0) {
    return std::nullopt;
  }
  return since_epoch(about.st_mtim).count() ^ about.st_size;
}

struct folder_state {
  /// Device and inode, since links may loop, or lead to one place twice.
  std::pair<std::uint64_t, std::uint64_t> inode;
  /// Differs once a name has come or gone. It is 0 if the folder changed so recently that a second
  /// change could have the same time.
  std::int64_t stamp = 0;
};

/// Nothing if the folder is not there. Throws std::system_error if it is out of reach.
std::optional<folder_state> state_of(fs::path const& folder) {
  struct stat about {};
  if (::stat(folder.c_str(), &about) != 0) {
    if (errno == ENOENT) {
      return std::nullopt;
    }
    throw_errno("cannot read " + folder.string());
  }
  // The time of the last change, since rsync and tar set the time of modification back.
  auto const changed = since_epoch(about.st_ctim);
  bool const has_settled = now().time_since_epoch() - changed > file_time_tick;
  return folder_state{.inode = {about.st_dev, about.st_ino},
                      .stamp = has_settled ? changed.count() : 0};
}

/// One level of a store, without what lies under dot-names.
struct folder_listing {
  std::map<std::string, std::int64_t> json_files;  ///< With their stamps.
  std::vector<std::string> folders;
  bool has_links = false;  ///< A link's target can change while the folder's stamp stays.
};

folder_listing list_folder(fs::path const& folder) {
  folder_listing found;
  for (auto const& entry : fs::directory_iterator{folder}) {
    auto name = entry.path().filename().string();
    if (name.starts_with('.')) {
      continue;
    }
    std::error_code unreachable;
    found.has_links = found.has_links || entry.is_symlink(unreachable);
    if (entry.is_directory(unreachable)) {
      found.folders.push_back(std::move(name));
    } else if (lower_case(name).ends_with(".json") &&
               (entry.is_regular_file(unreachable) || !entry.exists(unreachable))) {
      // A dangling link stays, so that its reader reports it.
      found.json_files.emplace(std::move(name), stamp_of(entry.path()).value_or(0));
    }
  }
  std::ranges::sort(found.folders);
  return found;
}

// Paths are relative to the store. Subfolders are joined by '/', which no name can hold.
constexpr char const* index_tables = R"(
  CREATE TABLE IF NOT EXISTS folders (path PRIMARY KEY, stamp, subfolders) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS records (folder, name, stamp, work, time, trusted, rank, batch, summary);
  CREATE UNIQUE INDEX IF NOT EXISTS by_path ON records (folder, name, stamp);
  CREATE INDEX IF NOT EXISTS by_work ON records (work, time);
  CREATE INDEX IF NOT EXISTS by_rank ON records (work, rank, batch, time, folder, name) WHERE trusted;
  CREATE INDEX IF NOT EXISTS by_time ON records (time, folder, name);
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
      insert_{data, "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"} {}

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
               whole.is_trusted() ? 1 : 0, summary.rank(), summary.batch);
  insert_.bind(9, bytes.data(), static_cast<int>(bytes.size()));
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

void record_index::each_trusted(cohort const* subject, visitor const& visit) {
  auto const text = fmt::format(
      "SELECT summary FROM records WHERE trusted {} ORDER BY work, rank, batch, time, folder, name",
      subject == nullptr ? "" : "AND work = ?");
  SQLite::Statement rows{*data_, text};
  if (subject != nullptr) {
    rows.bind(1, subject->work_key());
  }
  visit_rows(rows, visit);
}

void record_index::each_at(instant time, visitor const& visit) {
  auto rows = query(*data_, "SELECT summary FROM records WHERE time = ? ORDER BY folder, name",
                    time.time_since_epoch().count());
  visit_rows(rows, visit);
}

}  // namespace perflane
