#pragma once

// Results as text for a terminal.

#include <span>
#include <string>
#include <vector>

#include "report/advice.hpp"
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

/// A whole run: one table of results, what warned and skipped, the failures by cause with their
/// next steps, the gains and the totals.
[[nodiscard]] std::string summary_of(std::span<outcome const> outcomes,
                                     audience const& reader = {});

/// The last line of a run: whether it passed, and why. `errors` are those that no verdict holds.
[[nodiscard]] std::string verdict_line(std::span<outcome const> outcomes, exit_status ending,
                                       std::span<std::string const> errors);

/// One record in full: its metrics, check, telemetry and verdict. A failure has its diagnosis, its
/// log and, if there is a `reader`, its next steps.
[[nodiscard]] std::string details_of(record const& result,
                                     std::optional<audience> const& reader = audience{});

}  // namespace perflane
