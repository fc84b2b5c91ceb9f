#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "support/enum_names.hpp"

namespace perflane {

enum class sensor {
  utilization,
  sm_clock,
  memory_clock,
  power,
  energy,  ///< A counter since the driver was loaded.
  temperature,
  memory_used,
  throttle_reasons,  ///< NVML's bit mask.
  power_limit,
  processes,           ///< How many have a CUDA context, ours among them.
  memory_utilization,  ///< The share of the time in which memory was read or written.
  soc_temperature,     ///< Of the host's hottest thermal zone, where the GPU is on the CPU's chip.
  // The rest change seldom, and only a full reading has them.
  ecc_corrected,  ///< Counters since the driver was loaded.
  ecc_uncorrected,
  max_operating_temperature,  ///< The device's own limits.
  slowdown_temperature,
};
inline constexpr std::size_t sensor_count = 16;
inline constexpr enum_names<sensor, sensor_count> sensor_names{
    {"utilization_percent", "sm_clock_mhz", "memory_clock_mhz", "power_w", "energy_j",
     "temperature_c", "memory_used_bytes", "throttle_reasons", "power_limit_w", "processes",
     "memory_utilization_percent", "soc_temperature_c", "ecc_corrected_errors",
     "ecc_uncorrected_errors", "max_operating_temperature_c", "slowdown_temperature_c"}};

inline constexpr auto all_sensors = [] {
  std::array<sensor, sensor_count> all{};
  for (std::size_t i = 0; i < sensor_count; ++i) {
    all.at(i) = static_cast<sensor>(i);
  }
  return all;
}();

/// A quick reading is the kind that is taken beside timed work.
enum class reading_depth { quick, full };

[[nodiscard]] constexpr bool changes_seldom(sensor which) { return which >= sensor::ecc_corrected; }

/// A value, or the reason why there is none. Each sensor can be missing on its own: a GB10 has no
/// memory figures but does have power.
struct sensor_reading {
  std::optional<double> value;
  std::string missing_reason;
};

/// One GPU's sensors at one moment.
struct snapshot {
  double time_s = 0.0;  ///< On the monotonic clock.
  std::array<sensor_reading, sensor_count> readings;
  /// The processes with a CUDA context, by pid, and each one's utilisation over the last second.
  /// Only NVML lists them, and a process that is alone has 0.
  std::map<unsigned, double> process_percents;

  [[nodiscard]] sensor_reading& operator[](sensor which) {
    return readings.at(static_cast<std::size_t>(which));
  }
  [[nodiscard]] sensor_reading const& operator[](sensor which) const {
    return readings.at(static_cast<std::size_t>(which));
  }
};

}  // namespace perflane
