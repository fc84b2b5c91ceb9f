#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/results.hpp"

namespace perflane {

struct collected_results {
  std::vector<run_result> results;
  std::vector<run_result> skipped;    ///< The cases that skipped themselves, as failed runs.
  std::vector<std::string> problems;  ///< One for each bad file. Without results, at least one.
};

/// Reads files, and the JSON and CSV files at any depth of folders. It passes over the files that a
/// tool writes beside its results, and in a folder any of an unknown format, and tells `notify`.
[[nodiscard]] collected_results collect_results(std::span<std::string const> paths,
                                                provenance const& here, notifier const& notify,
                                                read_for purpose);

/// Gives each result that `needs_lane` the lane of its GPU, and its rates their shares of that
/// GPU's peaks. The table of lanes in `configs` is read only if there is such a result.
void place_in_lanes(std::span<run_result> results, fs::path const& configs);

}  // namespace perflane
