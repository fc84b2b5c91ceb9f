#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <SQLiteCpp/SQLiteCpp.h>

#include "gate/history.hpp"
#include "record/summary.hpp"
#include "support/files.hpp"

namespace perflane {

/// The version of the index and of checkpoints. Raise it when the tables, a summary's fields or the
/// meaning of a record change. Each version has its own file, so two releases can share a store.
inline constexpr int index_layout = 8;

/// Reads a stored record. Throws input_error for a file that is none.
[[nodiscard]] record read_record(fs::path const& file);

/// The order in which a work's records are replayed: by rank, with each batch together.
[[nodiscard]] bool is_replayed_before(record_summary const& left, record_summary const& right);

struct unreadable_file {
  fs::path file;  ///< Relative to the store.
  std::string problem;
};

/// The summaries of a store's records, in a database that only ever follows the files. Methods
/// throw SQLite::Exception for the database, and std::system_error for the store.
class record_index {
 public:
  using visitor = std::function<void(record_summary const&)>;

  /// Records are immutable, so a folder that has gained or lost no name need not be looked into.
  enum class scope { changed_folders, every_file };

  /// The database must outlive this object.
  record_index(SQLite::Database& data, fs::path root);

  /// Catches up with the files. Gives each that is no record.
  std::vector<unreadable_file> refresh(scope depth);

  /// Whether the newest records of this work are still as they were indexed.
  [[nodiscard]] bool is_current_for(cohort const& subject);
  [[nodiscard]] bool is_current(fs::path const& file);

  [[nodiscard]] bool has_records_in(fs::path const& folder);

  /// The works that have had a trusted record, or with `config_id` any record of that config.
  [[nodiscard]] std::vector<std::string> works(std::optional<std::string> const& config_id);
  /// The replay of a work's trusted records, which is kept until they change.
  [[nodiscard]] history_replay replay_of(std::string const& work);

  /// Oldest first, and by path where times are equal.
  [[nodiscard]] std::vector<std::string> encoded_summaries();
  /// Visits the trusted records of one cohort::work_key(), or with null those of each work in turn.
  /// They come in the order of is_replayed_before().
  void each_trusted(std::string const* work, visitor const& visit);
  void each_at(instant time, visitor const& visit);

 private:
  /// Indexes one folder again, and gives its subfolders.
  std::vector<std::string> rescan(fs::path const& folder, std::int64_t stamp,
                                  std::vector<unreadable_file>& problems);
  void add(fs::path const& file, std::int64_t stamp);
  [[nodiscard]] bool stamps_hold(SQLite::Statement rows) const;

  SQLite::Database* data_;
  fs::path root_;
  SQLite::Statement insert_;
};

/// A summary as the index keeps it. JSON would take seconds to read for a long history.
[[nodiscard]] std::string encode_summary(record_summary const& summary);

/// Reuses the memory of `summary`. False if the bytes are not as encode_summary gave them.
[[nodiscard]] bool decode_summary(std::string_view bytes, record_summary& summary);

/// Where a store's index is kept. No fault of the index reaches the caller: a damaged one is built
/// anew, and one that cannot be written is kept in memory.
class index_cache {
 public:
  explicit index_cache(fs::path root);

  /// Calls `work` in one transaction, with other processes kept out. After a fault it is called
  /// again, so it must start from nothing each time.
  void use(std::function<void(record_index&)> const& work);

 private:
  [[nodiscard]] bool use_file(std::function<void(record_index&)> const& work) const;
  [[nodiscard]] SQLite::Database copy_in_memory() const;

  fs::path root_;
  fs::path file_;
  std::optional<SQLite::Database> in_memory_;
};

}  // namespace perflane
