#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/summary.hpp"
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

/// A folder of immutable records, which may lie anywhere in it. A file that is no record is skipped
/// with a warning. Methods throw std::system_error when the folder cannot be reached.
class store {
 public:
  using warning_sink = std::function<void(std::string const&)>;

  store(fs::path folder, warning_sink warn);

  [[nodiscard]] fs::path const& folder() const noexcept { return folder_; }

  /// Visits every record's summary, oldest first.
  void for_each(std::function<void(record_summary const&)> const& visit) const;

  /// Opens the whole record of a summary. Nothing, after a warning, if its file has gone or broken
  /// since.
  [[nodiscard]] std::optional<record> load(record_summary const& listed) const;

  /// Whether the same run is stored already.
  [[nodiscard]] bool holds(record const& run) const;

  /// The records that can sway a verdict on `subject`, oldest first. `judged` is left out, as a run
  /// must not be its own baseline.
  [[nodiscard]] std::vector<record> history_of(cohort const& subject,
                                               record const* judged = nullptr) const;

  /// Writes BENCHMARK/YYYY-MM/TIMESTAMP_COMMIT.json, never over another file, and gives its path.
  fs::path append(record const& added) const;  // NOLINT(modernize-use-nodiscard): rarely needed.

 private:
  class reader;

  fs::path folder_;
  std::shared_ptr<reader> reader_;
};

}  // namespace perflane
