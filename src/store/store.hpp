#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gate/history.hpp"
#include "support/files.hpp"

namespace perflane {

/// The store's folder: `PERFLANE_STORE`, else a folder in the user's data folder, where a clean
/// checkout leaves it be.
[[nodiscard]] fs::path default_store_folder();

/// `text` as a part of a path, by FastVideo's rule: only A-Za-z0-9._- and never a dot-name.
[[nodiscard]] std::string safe_file_name(std::string_view text);

/// Makes a folder of the store's own, under a dot-name, that git ignores if the store is a
/// checkout.
void make_private_folder(fs::path const& folder);

/// A baseline that is in force for one cohort.
struct standing_baseline {
  record_summary newest;
  std::set<std::string> machines;
  bool is_muted = false;
};

/// A folder of immutable records, which may lie anywhere in it. A file that is no record is skipped
/// with a warning. Methods throw std::system_error when the folder cannot be reached.
///
/// A checkpoint may stand in for a work's old records (store/checkpoint.hpp). The for_each methods
/// visit only the files. The others fetch those records from `PERFLANE_REMOTE` if they need them.
class store {
 public:
  using warning_sink = std::function<void(std::string const&)>;

  store(fs::path folder, warning_sink warn);

  [[nodiscard]] fs::path const& folder() const noexcept { return folder_; }

  using visitor = std::function<void(record_summary const&)>;

  /// Visits every run's summary, oldest first.
  void for_each(visitor const& visit) const;
  /// As for_each, with the actions too.
  void for_each_file(visitor const& visit) const;
  /// Visits the trusted records of each work in turn, in the order in which they are replayed.
  void for_each_trusted(visitor const& visit) const;

  /// Makes the for_each methods visit the whole history. Throws input_error if that takes
  /// `PERFLANE_REMOTE` and it is not set.
  void fetch_all_packs() const;
  /// Each reason why baselines() may leave one out, such as a damaged pack; as history::damage.
  [[nodiscard]] std::set<std::string> gaps() const;

  /// The history of each work, by cohort::work_key(). Throws std::runtime_error for any of gaps().
  /// With `is_wanted`, it is as those of the files tell it, and nothing is fetched.
  [[nodiscard]] std::map<std::string, history_replay> replay(
      std::function<bool(record_summary const&)> const& is_wanted = {}) const;
  /// With `config_id`, it reads only the works that have a record of that config.
  [[nodiscard]] std::vector<standing_baseline> baselines(
      std::optional<std::string> const& config_id = {}) const;

  /// Opens the whole record of a summary. Nothing, after a warning, if its file has gone or broken
  /// since, or is packed and was not fetched.
  [[nodiscard]] std::optional<record> load(record_summary const& listed) const;

  /// Fetches the packs of a work, if they may hold a run of that time.
  void unpack_at(cohort const& ids, instant time) const;
  /// Whether the same run is stored already.
  [[nodiscard]] bool holds(record const& run) const;

  /// `judged` is left out, as a run must not be its own baseline.
  [[nodiscard]] history history_of(identity const& subject, provenance const& origin = {},
                                   record const* judged = nullptr) const;

  /// Fills a new store with what history_of gives for these subjects. A checkpoint goes as it is,
  /// so nothing is fetched for a verdict that may never be asked for. Throws for any damage.
  void copy_histories(std::span<identity const> subjects, store const& copies) const;

  /// Writes BENCHMARK/YYYY-MM/TIMESTAMP_COMMIT.json, never over another file, and gives its path. A
  /// record that names a batch goes to BENCHMARK/baseline-BATCH/.
  fs::path append(record const& added) const;  // NOLINT(modernize-use-nodiscard): rarely needed.
  /// Writes a new batch, so that all of its records appear or none does.
  void append_batch(std::span<record const> batch) const;

 private:
  class reader;

  fs::path folder_;
  std::shared_ptr<reader> reader_;
};

}  // namespace perflane
