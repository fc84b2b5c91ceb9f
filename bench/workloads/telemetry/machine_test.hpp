#pragma once

#include <array>
#include <utility>
#include <vector>

#include <perflane/workload.hpp>

namespace perflane::bench {

/// Metrics that the runner fills in from the GPU's sensors. A config may set limits on them.
[[nodiscard]] inline std::vector<metric> sensor_metrics() {
  std::vector<metric> metrics;
  for (auto const& [name, unit] :
       std::array{std::pair{"utilization_percent", "%"}, std::pair{"memory_used_bytes", "B"},
                  std::pair{"power_w", "W"}, std::pair{"temperature_c", "C"},
                  std::pair{"sm_clock_mhz", "MHz"}}) {
    metrics.push_back(
        {.name = name, .unit = unit, .kind = metric_kind::count, .gated = false, .sensor = name});
  }
  metrics.back().direction = better::higher;
  return metrics;
}

}  // namespace perflane::bench
