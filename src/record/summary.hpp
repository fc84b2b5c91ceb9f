#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/measurement.hpp"
#include "record/provenance.hpp"
#include "record/record.hpp"
#include "record/verdict.hpp"

namespace perflane {

struct metric_summary {
  std::string name;
  std::string unit;
  direction better = direction::lower;
  bool gated = true;
  double value = 0.0;
  std::optional<double> baseline;
  /// The limit that it broke, else the nearest one.
  std::optional<double> limit;
  bool passed = true;
  std::optional<double> share_of_peak;
};

/// The little of a record that lists and trends need. The store keeps these in its index, so a
/// view of a long history opens only the few files that it shows in full.
struct record_summary {
  std::string file;  ///< Relative to the store; empty for a record that is not from one.
  std::string benchmark_id;
  instant time;
  perflane::cohort cohort;
  std::string unit;
  /// A `comparison_status`. FastVideo's oldest records have none, and get one from `success`.
  std::string status;
  bool eligible = false;
  bool is_anchor = false;
  bool restarts_baseline = false;
  bool is_soak = false;  ///< It sums up many runs, under `soak`.

  // As in the record, and empty where it has none.
  std::string lane;
  std::string family;
  std::string engine;
  std::string gpu_type;
  std::string run_source;
  std::string commit;
  std::string branch;
  std::string pr_number;

  std::vector<metric_summary> metrics;  ///< Those that have a value.

  /// A status that this release does not know reads as INFRA_ERROR.
  [[nodiscard]] perflane::status verdict() const {
    return status_names.parse(status).value_or(status::infra_error);
  }

  /// The hardware id, or in a record that has none the GPU's name.
  [[nodiscard]] std::string const& hardware() const {
    return cohort.hardware_profile_id.empty() ? gpu_type : cohort.hardware_profile_id;
  }

  [[nodiscard]] bool is_pull_request() const { return names_pull_request(run_source, pr_number); }
};

/// Of our records and FastVideo's. A field of an unexpected type reads as absent.
[[nodiscard]] record_summary summarize(record const& whole);

}  // namespace perflane
