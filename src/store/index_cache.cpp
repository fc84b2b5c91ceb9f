#include <utility>

#include <SQLiteCpp/Backup.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include "store/index.hpp"
#include "store/store.hpp"
#include "support/file_lock.hpp"

namespace perflane {
namespace {

SQLite::Database open_database(std::string const& file = ":memory:") {
  return {file, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX};
}

/// Whether the file is not what was written, as opposed to read-only or on a full disk. Our queries
/// are fixed, so an error in one means that the tables are not ours.
bool is_damage(SQLite::Exception const& error) {
  auto const code = error.getErrorCode();
  return code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
         code == SQLITE_CONSTRAINT;
}

/// The default journal serves here, since a write-ahead log does not work over NFS.
void transact(SQLite::Database& data, fs::path const& root,
              std::function<void(record_index&)> const& work) {
  SQLite::Transaction transaction{data};
  record_index index{data, root};
  work(index);
  transaction.commit();
}

}  // namespace

index_cache::index_cache(fs::path root)
    : root_{std::move(root)},
      // The dot keeps SQLite from reading a relative name as a URI.
      file_{"." / root_ / ".index" / fmt::format("records-{}.sqlite", index_layout)} {}

void index_cache::use(std::function<void(record_index&)> const& work) {
  if (!in_memory_ && use_file(work)) {
    return;
  }
  // Taken out, so that an exception leaves no open transaction behind.
  auto data = in_memory_ ? *std::exchange(in_memory_, std::nullopt) : copy_in_memory();
  try {
    transact(data, root_, work);
  } catch (SQLite::Exception const& error) {
    if (!is_damage(error)) {
      throw;
    }
    data = open_database();
    transact(data, root_, work);
  }
  in_memory_ = std::move(data);
}

bool index_cache::use_file(std::function<void(record_index&)> const& work) const {
  // Our own lock, and not SQLite's, since it must also cover replacing the file.
  std::optional<file_lock> alone;
  try {
    make_private_folder(file_.parent_path());
    alone.emplace(open_lock_file(file_.parent_path() / "lock"));
  } catch (std::system_error const&) {
    return false;
  }
  for (int tries = 0; tries < 2; ++tries) {
    try {
      auto data = open_database(file_);
      transact(data, root_, work);
      return true;
    } catch (SQLite::Exception const& error) {
      if (!is_damage(error)) {
        break;
      }
      std::error_code seen_at_the_next_try;
      fs::remove(file_.string() + "-journal", seen_at_the_next_try);
      fs::remove(file_, seen_at_the_next_try);
    }
  }
  return false;
}

SQLite::Database index_cache::copy_in_memory() const {
  try {
    auto copy = open_database();
    auto stored = open_database(file_);
    SQLite::Backup{copy, stored}.executeStep();
    return copy;
  } catch (SQLite::Exception const&) {
    return open_database();
  }
}

}  // namespace perflane
