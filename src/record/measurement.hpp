#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/enum_names.hpp"
#include "support/json.hpp"

namespace perflane {

enum class direction { lower, higher };
inline constexpr enum_names<direction, 2> direction_names{{"lower", "higher"}};

enum class metric_class {
  compute,
  time,
  memory_bandwidth,
  storage,
  model_latency,
  stage_time,
  peak_memory,
  efficiency,
  count,
};
inline constexpr enum_names<metric_class, 9> metric_class_names{
    {"compute", "time", "memory_bandwidth", "storage", "model_latency", "stage_time", "peak_memory",
     "efficiency", "count"}};

/// A metric as its worker describes it. <perflane/workload.hpp> explains the fields.
struct metric_spec {
  std::string name;
  std::string unit;
  direction better = direction::lower;
  metric_class kind = metric_class::time;
  bool gated = true;
  std::string peak;
  double peak_load = 1.0;
  std::string per_watt_of;
  std::string energy_over;

  /// Whether the runner derives it from another metric and the GPU's power.
  [[nodiscard]] bool needs_power() const { return !per_watt_of.empty() || !energy_over.empty(); }
};

struct reading {
  metric_spec spec;
  std::vector<double> samples;
  std::optional<double> value;  ///< The median; without one, `missing_reason` says why.
  std::string missing_reason;
  std::optional<double> share_of_peak;
};

struct check_result {
  bool passed = false;
  std::string detail;
};

/// What one run of a worker gave.
struct measurement {
  std::string failure;  ///< A crash, a hang or an error; empty when the worker answered.
  std::optional<check_result> check;
  std::vector<reading> readings;
  std::map<std::string, std::string> notes;
  shared_json telemetry;
  std::string unit;  ///< The physical GPU or host.
  std::string log;
  double wall_s = 0.0;

  [[nodiscard]] bool output_is_wrong() const { return check && !check->passed; }
  /// It crashed or failed its output check.
  [[nodiscard]] bool is_broken() const { return output_is_wrong() || !failure.empty(); }
  /// Which of the two, in words; else empty.
  [[nodiscard]] std::string fault() const {
    return output_is_wrong() ? "the output is wrong: " + check->detail : failure;
  }

  /// Null if the metric is not among the readings.
  [[nodiscard]] reading const* find(std::string const& metric) const;
};

/// A reading of these samples. It has no value if any of them is not finite, or is not positive
/// where only a positive one makes sense.
[[nodiscard]] reading make_reading(metric_spec spec, std::vector<double> samples);

}  // namespace perflane
