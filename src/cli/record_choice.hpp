#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "machine/lanes.hpp"
#include "record/summary.hpp"
#include "support/error.hpp"

namespace perflane::cli {

using summary_filter = std::function<bool(record_summary const&)>;

/// The records whose id, lane or family the pattern matches. Throws input_error for a bad one.
[[nodiscard]] summary_filter runs_matching(std::string const& pattern, lane_table const& lanes);

/// The error for a pattern that runs_matching() finds in no record of a store.
[[nodiscard]] input_error no_run_matches(std::string const& pattern, fs::path const& store_folder);

/// The two lists differ where a benchmark's last record has a verdict but fewer figures to pass on:
/// a soak's, or that of a run that only repeats one of the same commit.
struct chosen_records {
  std::vector<record> for_verdicts;
  std::vector<record> for_figures;
};

/// The options with which `export` and `report` pick their records, beside PATTERN.
struct record_choice {
  std::vector<std::string> files;
  std::string lane;
  std::string commit;
  std::string source;

  std::vector<CLI::Option*> add_to(CLI::App& verb);

  /// Of those that pass the filters: all that the files hold, or without files the store's newest
  /// for each benchmark and hardware. Throws input_error if there are none. With `is_monitored`,
  /// the store gives soak::monitored_records() as the verdicts.
  [[nodiscard]] chosen_records records(options const& given, bool is_monitored = false) const;
};

}  // namespace perflane::cli
