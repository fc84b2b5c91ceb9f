#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <perflane/metric.hpp>

#include "support/enum_names.hpp"
#include "telemetry/summary.hpp"

namespace perflane {

inline constexpr enum_names<better, 2> better_names{{"lower", "higher"}};
inline constexpr enum_names<memory_scope, 2> memory_scope_names{{"device", "host"}};
inline constexpr enum_names<metric_kind, 9> metric_kind_names{
    {"compute", "time", "memory_bandwidth", "storage", "model_latency", "stage_time", "peak_memory",
     "efficiency", "count"}};

/// 1 for a metric that gets worse as it rises, and -1 for one that gets worse as it falls.
[[nodiscard]] inline double worse_sign(metric const& spec) {
  return spec.direction == better::lower ? 1.0 : -1.0;
}

/// How much worse `value` is than `reference`, in the metric's unit; negative if it is better.
[[nodiscard]] inline double worse_by(metric const& spec, double value, double reference) {
  return worse_sign(spec) * (value - reference);
}

/// Whether the runner derives the metric from another one and the GPU's power.
[[nodiscard]] inline bool needs_power(metric const& spec) {
  return !spec.per_watt_of.empty() || !spec.energy_over.empty();
}

/// The seconds for which a rate counts its work: 60 for "images/min". Nothing for a unit that does
/// not end in a time.
[[nodiscard]] inline std::optional<double> seconds_per_unit(metric const& spec) {
  if (spec.unit.ends_with("/min")) {
    return 60.0;
  }
  return spec.unit.ends_with("/s") ? std::optional{1.0} : std::nullopt;
}

/// The joules for which a `per_watt_of` metric counts the work: 3600 for a watt-hour, else 1.
[[nodiscard]] inline double joules_per_unit(metric const& spec) {
  return spec.unit.ends_with("/Wh") ? 3600.0 : 1.0;
}

/// The six metrics that FastVideo's records have at their top level, and ours repeat there.
[[nodiscard]] std::vector<metric> const& fastvideo_metrics();

/// What one run measured for one metric.
struct reading {
  metric spec;
  std::vector<double> samples;
  std::optional<double> value;  ///< The median; without one, `missing_reason` says why.
  std::string missing_reason;
  std::optional<double> share_of_peak;
};

/// A reading of these samples. It has no value if any of them is not finite, or is not positive
/// where only a positive one makes sense.
[[nodiscard]] reading make_reading(metric spec, std::vector<double> samples);

struct check_result {
  bool passed = false;
  std::string detail;
};

/// The detail of a command's check, where its results tell of no other.
inline constexpr char const* exit_status_check = "only that the program exited with status 0";

/// The name of the CPU time that a command or a Google Benchmark case uses for its `time_s`.
inline constexpr char const* cpu_time_metric = "cpu_time_s";

enum class failure_code {
  unstated,         ///< A result file or an older record gives only the words.
  gpu_unusable,     ///< A GPU is present, but CUDA cannot use it.
  cannot_start,     ///< The program is not built, not found or not executable.
  program_failed,   ///< It crashed, ran out of time, or exited with an error.
  bad_results,      ///< What it wrote is missing or cannot be read.
  case_missing,     ///< A Google Benchmark program has no case of that name.
  case_skipped,     ///< A Google Benchmark case skipped itself.
  results_changed,  ///< Two runs of a command gave different sets of results.
  results_lost,     ///< A command no longer gives a result that it gave before.
};
inline constexpr enum_names<failure_code, 9> failure_code_names{
    {"unstated", "gpu_unusable", "cannot_start", "program_failed", "bad_results", "case_missing",
     "case_skipped", "results_changed", "results_lost"}};

/// Why a run measured nothing. `code` is for programs, and `text` for people.
struct run_failure {
  failure_code code = failure_code::unstated;
  std::string text;
};

/// What one run of a program gave.
struct measurement {
  std::optional<run_failure> failure;
  std::optional<check_result> check;
  std::vector<reading> readings;
  std::map<std::string, std::string> notes;
  std::optional<telemetry_summary> telemetry;
  std::string machine_id;  ///< See identity::machine_id().
  std::string log;
  double wall_s = 0.0;
  double timed_s = 0.0;  ///< The part of `wall_s` that its samples took. Records do not keep it.
  // A soak compares its runs by these two. Records do not keep them.
  std::string output_digest;  ///< A hash of the output; empty if the workload gives none.
  std::string plan;           ///< The tuned plans that ran. Another plan may round differently.

  [[nodiscard]] bool output_is_wrong() const { return check && !check->passed; }
  [[nodiscard]] bool output_was_checked() const {
    return check && check->detail != exit_status_check;
  }
  /// Whether the run failed, or gave a wrong output.
  [[nodiscard]] bool is_broken() const { return output_is_wrong() || failure; }
  /// The words for a broken run; empty for any other.
  [[nodiscard]] std::string fault() const;
  /// What the output check compared, or why there was no check.
  [[nodiscard]] std::string check_detail() const;

  /// The reading of the metric of this name, or null.
  [[nodiscard]] reading const* find(std::string const& name) const;
  /// The value of the metric of this name, if it was measured.
  [[nodiscard]] std::optional<double> value(std::string const& name) const;
  /// Each metric that was measured, by name.
  [[nodiscard]] std::map<std::string, double> values() const;
};

}  // namespace perflane
