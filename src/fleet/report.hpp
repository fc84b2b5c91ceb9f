#pragma once

#include <string>

#include "fleet/gathering.hpp"

namespace perflane {

/// A table of the metrics, then each node that is not ok with its reasons and its log, and totals.
[[nodiscard]] std::string fleet_text(fleet::fleet_report const& report);

[[nodiscard]] json fleet_json(fleet::fleet_report const& report);

}  // namespace perflane
