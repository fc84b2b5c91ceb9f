#pragma once

// What a record keeps of a GPU's sensors, and how that is made from snapshots.

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include <perflane/metric.hpp>

#include "support/json.hpp"
#include "telemetry/snapshot.hpp"

namespace perflane {

enum class sensor_statistic { median, mean, peak };
inline constexpr enum_names<sensor_statistic, 3> sensor_statistic_names{{"median", "mean", "peak"}};

/// One sensor over a run. `value` is its `statistic`, or for a counter its total.
struct sensor_summary {
  std::optional<double> value;
  std::optional<double> min;
  std::optional<double> max;
  std::string missing_reason;
  sensor_statistic statistic = sensor_statistic::median;  ///< Not stored: see infer_traits().
};

/// Why the driver lowered the clocks, in the order of the bits of NVML's mask.
enum class throttle_reason {
  idle,
  application_clocks,
  power_cap,
  hardware_slowdown,
  sync_boost,
  software_thermal,
  hardware_thermal,
  power_brake,
  display_clocks,
};
inline constexpr enum_names<throttle_reason, 9> throttle_names{
    {"idle", "application_clocks", "power_cap", "hardware_slowdown", "sync_boost",
     "software_thermal", "hardware_thermal", "power_brake", "display_clocks"}};

/// How long a GPU was throttled. The power cap is counted apart, since a healthy GPU meets it under
/// any heavy load.
struct throttled_time {
  std::optional<double> fault_s;  ///< By heat, hardware slowdown or the power brake.
  std::optional<double> power_capped_s;
  std::optional<double> span_s;
  std::string missing_reason;
};

/// The sensors' readings over time, thinned and rounded. Times count from the start of the process.
struct sensor_series {
  std::vector<std::optional<double>> t_s;
  std::map<sensor, std::vector<std::optional<double>>> columns;
  std::optional<double> timed_from_s;  ///< Absent when the worker gave no answer.
  std::optional<double> timed_until_s;
};

/// What the checks of a machine test need beside the sensors.
struct machine_test_facts {
  machine_test_kind kind = machine_test_kind::none;
  std::uint64_t memory_bytes = 0;    ///< Of the GPU.
  bool integrated = false;           ///< The GPU shares the host's memory.
  std::uint64_t workload_bytes = 0;  ///< What the test allocates on the GPU.
};
inline constexpr enum_names<machine_test_kind, 3> machine_test_names{{"none", "idle", "load"}};

/// The times of a fixed kernel that a worker runs before and after its workload.
struct canary_times {
  std::optional<double> before_s;
  std::optional<double> after_s;
};

/// Bytes in use after a soaked worker's first, middle and last sample.
struct worker_memory {
  std::vector<std::uint64_t> device;  ///< On the whole GPU.
  std::vector<std::uint64_t> host;    ///< By the worker.
  std::vector<std::uint64_t> system;  ///< On the whole host.
};

/// How the host's CPUs were used during a run.
struct host_use {
  double cpu_time_s = 0.0;   ///< Of the program and all that it started.
  double preemptions = 0.0;  ///< How often the kernel took a CPU from those.
  /// The share of the program's CPUs that other processes, or other guests of a hypervisor, took.
  std::optional<double> other_load_percent;
};

/// The telemetry of one run. Other tools' results fill in only a part of it.
struct telemetry_summary {
  std::string source;          ///< Such as "nvml"; empty if nothing was read.
  std::string missing_reason;  ///< Why nothing was read.
  std::optional<std::size_t> snapshots;
  std::optional<double> span_s;
  /// The entry of `sensor::throttle_reasons` has no value: see `throttle_reasons` below.
  std::map<sensor, sensor_summary> sensors;
  std::vector<throttle_reason> throttle_reasons;  ///< Each one that was seen.
  std::optional<throttled_time> throttled;
  /// The GPU's utilisation, in percent, while none of our work ran.
  std::optional<sensor_summary> other_load;
  /// The GPU's utilisation by other CUDA processes while our work ran beside them.
  std::optional<double> neighbours_percent;
  std::optional<sensor_series> series;
  std::optional<machine_test_facts> machine_test;
  std::optional<canary_times> compute_canary;
  std::optional<canary_times> memory_canary;
  std::optional<perflane::worker_memory> worker_memory;
  std::optional<host_use> host;
  /// The object that it was read from, if any. A run that is judged again keeps all of that object,
  /// unknown sensors included.
  shared_json as_read;

  /// The sensor's summary, which is empty if the sensor was not asked.
  [[nodiscard]] sensor_summary const& operator[](sensor which) const;
  [[nodiscard]] bool was_throttled_by(throttle_reason reason) const;
};

inline constexpr std::size_t max_series_points = 240;

/// Two times on the monotonic clock.
struct time_span {
  double from_s = 0.0;
  double until_s = 0.0;
};

/// The readings of one sensor that are not missing.
[[nodiscard]] std::vector<double> sensor_values(std::span<snapshot const> series, sensor which);

/// The snapshots taken between two times. A span too short to hold two gains its neighbours.
[[nodiscard]] std::span<snapshot const> during(std::span<snapshot const> series, double from_s,
                                               double until_s);

/// Watts over the snapshots: from the energy counter where there is one, else from the power
/// readings. Both lag the load, so a span under a second has no answer.
[[nodiscard]] sensor_reading mean_power(std::span<snapshot const> series);

[[nodiscard]] inline sensor_summary summary_of(sensor_reading const& sensed) {
  return {.value = sensed.value, .missing_reason = sensed.value ? "" : sensed.missing_reason};
}

/// Sums up at least one snapshot. The sensors that change seldom are taken from the `whole`
/// process, and the rest from its `timed` part.
[[nodiscard]] telemetry_summary summarize(std::span<snapshot const> timed,
                                          std::span<snapshot const> whole);

/// Thins snapshots to at most max_series_points, with times counted from `start_s`.
[[nodiscard]] sensor_series series_of(std::span<snapshot const> series, double start_s,
                                      std::optional<time_span> timed);

}  // namespace perflane
