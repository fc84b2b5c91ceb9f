#pragma once

#include <string>
#include <vector>

#include "fleet/comparison.hpp"
#include "fleet/run_folder.hpp"
#include "store/store.hpp"

namespace perflane::fleet {

/// `.fleet` in `parent`, made if need be. A store passes over dot-names, and would take anything
/// else in it for records.
[[nodiscard]] fs::path fleet_folder_in(fs::path const& parent);

struct node_report {
  std::string name;
  node_state state = node_state::ok;  ///< Why it did not answer; else the worst of its findings.
  std::vector<std::string> reasons;   ///< All that is to be said of it, in words.
  exit_status status = exit_status::passed;
  std::string job;  ///< Empty if it had none.
  fs::path log;     ///< Empty if there is none.
  int records = 0;
};

struct fleet_report {
  std::string lane;
  fs::path folder;
  std::vector<node_report> nodes;
  std::vector<cohort_metric> metrics;
  int newly_stored = 0;
  std::string store_error;  ///< Empty if every record is in the store.
  /// The error for a run in which nothing, or nothing on the GPU, met a baseline or other nodes.
  std::vector<std::string> uncompared;

  /// The worst of the nodes and the store. It leaves `uncompared` to the caller.
  [[nodiscard]] exit_status status() const;
};

/// Adds to the store those of the run's records that it lacks, and judges the nodes. It changes
/// nothing in the run's folder, so it can be repeated. A damaged file costs only itself.
/// Callers with one store take turns, and `notify` is told of a wait.
[[nodiscard]] fleet_report collect(run_folder const& run, store const& records,
                                   store::warning_sink const& notify);

/// A table of the metrics, then each node that is not ok with its reasons and its log, and totals.
[[nodiscard]] std::string report_text(fleet_report const& report);

/// The report for `--json`.
[[nodiscard]] json report_json(fleet_report const& report);

}  // namespace perflane::fleet
