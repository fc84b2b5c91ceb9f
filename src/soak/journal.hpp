#pragma once

// Keeps a soak's runs on disk until they are a record, so that a crash loses none.

#include <optional>
#include <span>
#include <vector>

#include "runner/outcome.hpp"
#include "soak/soak_record.hpp"
#include "store/store.hpp"
#include "support/files.hpp"

namespace perflane::soak {

/// A benchmark's finished runs, on disk until its record is: a head, then a line for each run.
/// The file is locked while its soak lives, so one that can be locked was abandoned.
class journal {
 public:
  /// Starts a journal in the store's `.soak` folder. Throws std::system_error, as does `add`.
  journal(fs::path const& store_folder, soak_start const& start);

  /// The journals that no living soak holds. They stay locked for as long as the objects last.
  [[nodiscard]] static std::vector<journal> abandoned(fs::path const& store_folder);

  /// Appends a run, and returns when it would survive a power cut.
  void add(run const& finished) const;

  struct contents {
    std::optional<soak_start> start;  ///< Nothing if the head is torn, or no run follows it.
    std::vector<run> runs;
    std::size_t broken_lines = 0;  ///< A power cut may tear the last.
  };
  /// Throws input_error for a whole head that cannot be used.
  [[nodiscard]] contents read() const;
  /// What the store's journals hold so far, living or abandoned, leaving out any without a start.
  [[nodiscard]] static std::vector<contents> read_all(fs::path const& store_folder);

  void remove() const;
  [[nodiscard]] fs::path const& path() const noexcept { return path_; }

 private:
  journal(descriptor file, fs::path path);
  void write(json const& line) const;

  fs::path path_;
  descriptor file_;
};

/// The runs of one result, in a journal until they are a record. A benchmark has one result, unless
/// it is a command whose program writes several.
class result_series {
 public:
  /// Starts the journal, or throws std::runtime_error. `records` must outlive it.
  result_series(store const& records, soak_start start);

  [[nodiscard]] soak_start const& start() const noexcept { return start_; }
  [[nodiscard]] std::span<run const> runs() const noexcept { return runs_; }

  /// `notify` is told, once, if the journal cannot be written.
  void add(run finished, store::warning_sink const& notify);

  /// Stores the record, and then removes the journal.
  [[nodiscard]] outcome conclude(ending how, std::vector<finding> remarks) const;
  /// Removes the journal of a series whose runs other series have taken over.
  void discard() const { journal_.remove(); }

 private:
  store const* records_;
  soak_start start_;
  journal journal_;
  bool journal_has_failed_ = false;
  std::vector<run> runs_;
  std::size_t failed_runs_ = 0;
};

/// Turns the journals of soaks that died into their records. One that cannot be used is left where
/// it is, and `notify` is told of each either way.
void recover_soaks(store const& records, store::warning_sink const& notify);

}  // namespace perflane::soak
