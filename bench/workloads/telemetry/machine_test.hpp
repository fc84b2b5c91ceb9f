#pragma once

#include <array>
#include <utility>
#include <vector>

#include <perflane/workload.hpp>

namespace perflane::bench {

/// The note, "idle" or "load", that has the runner judge the GPU's sensors during the samples.
inline constexpr char const* machine_test_note = "machine_test";

/// Metrics that the runner then fills in from those sensors. A config may set limits on them.
[[nodiscard]] inline std::vector<metric> sensor_metrics() {
  std::vector<metric> metrics;
  for (auto const& [name, unit] :
       std::array{std::pair{"utilization_percent", "%"}, std::pair{"memory_used_bytes", "B"},
                  std::pair{"power_w", "W"}, std::pair{"temperature_c", "C"},
                  std::pair{"sm_clock_mhz", "MHz"}}) {
    metrics.push_back({.name = name, .unit = unit, .kind = metric_kind::count, .gated = false});
  }
  metrics.back().direction = better::higher;
  return metrics;
}

}  // namespace perflane::bench
