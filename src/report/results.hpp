#pragma once

// Results as text for a terminal.

#include <span>
#include <string>
#include <vector>

#include "runner/outcome.hpp"

namespace perflane {

/// One metric as a table shows it. A cell with nothing to say is "-".
struct metric_row {
  std::string name;
  std::string value = "-";
  std::string share_of_peak = "-";
  std::string baseline = "-";
  std::string limit = "-";  ///< The limit that the value broke, else the nearest one.
  std::string change = "-";
  bool has_limit = false;
  bool passed = true;
};

[[nodiscard]] std::vector<metric_row> metric_rows(record const& result);

[[nodiscard]] std::vector<std::string_view> throttle_reason_names(
    telemetry_summary const& telemetry);

/// A whole run: one table of results, then what failed, warned and skipped, and the totals.
/// `advice` follows them when a benchmark has no baseline.
[[nodiscard]] std::string summary_of(
    std::span<outcome const> outcomes,
    std::string_view advice =
        "Run `perflane calibrate` to give them one; until then only static limits apply.\n");

/// One record in full: its verdict, metrics, check, telemetry and, after a failure, the log.
[[nodiscard]] std::string details_of(record const& result);

}  // namespace perflane
