#pragma once

#include <span>
#include <string>

#include "runner/runner.hpp"

namespace perflane {

/// A whole run: one table of results, then what failed, warned and skipped, and the totals.
[[nodiscard]] std::string summary_of(std::span<outcome const> outcomes);

/// One record in full: its verdict, metrics, check, telemetry and, after a failure, the log.
[[nodiscard]] std::string details_of(record const& result);

}  // namespace perflane
