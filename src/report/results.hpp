#pragma once

#include <span>
#include <string>

#include "runner/assessment.hpp"

namespace perflane {

/// A whole run: one table of results, then what failed, warned and skipped, and the totals.
/// `advice` follows them when a benchmark has no baseline.
[[nodiscard]] std::string summary_of(
    std::span<outcome const> outcomes,
    std::string_view advice =
        "Run `perflane calibrate` to give them one; until then only static limits apply.\n");

/// One record in full: its verdict, metrics, check, telemetry and, after a failure, the log.
[[nodiscard]] std::string details_of(record const& result);

}  // namespace perflane
