#pragma once

#include <span>
#include <string>

#include "machine/lanes.hpp"
#include "record/record.hpp"

namespace perflane {

/// Prometheus's text format, for the newest record of each benchmark on each hardware. Samples
/// carry no time, which node_exporter's textfile collector and the Pushgateway would refuse.
[[nodiscard]] std::string prometheus_text(std::span<record const> records, lane_table const& lanes);

}  // namespace perflane
