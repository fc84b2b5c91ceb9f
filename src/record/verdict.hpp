#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/enum_names.hpp"
#include "support/error.hpp"

namespace perflane {

enum class status {
  pass,
  calibration_needed,
  regression,
  wrong_output,
  recipe_mismatch,
  infra_error,
  machine_degraded,
  inconclusive
};
inline constexpr enum_names<status, 8> status_names{
    {"PASS", "CALIBRATION_NEEDED", "REGRESSION", "WRONG_OUTPUT", "RECIPE_MISMATCH", "INFRA_ERROR",
     "MACHINE_DEGRADED", "INCONCLUSIVE"}};

[[nodiscard]] constexpr bool is_success(status value) {
  return value == status::pass || value == status::calibration_needed;
}

[[nodiscard]] constexpr exit_status exit_status_of(status value, bool require_baseline) {
  if (value == status::machine_degraded || value == status::inconclusive) {
    return exit_status::machine_unfit;
  }
  bool const passed = value == status::pass || (is_success(value) && !require_baseline);
  return passed ? exit_status::passed : exit_status::gate_failed;
}

/// How far a metric may fall behind its baseline. Percentages are fractions: 0.05 is 5%.
struct regression_rule {
  double threshold_percent = 0.0;
  double warn_percent = 0.0;
  double threshold_absolute = 0.0;  ///< A change must be past this too.
  bool gated = true;
};

// The `rule` of a comparison. A static limit has its key there.
inline constexpr char const* baseline_rule = "baseline";
inline constexpr char const* drift_rule = "drift";
inline constexpr char const* paired_rule = "paired";

[[nodiscard]] inline bool is_static_rule(std::string_view rule) {
  return rule.starts_with("min_") || rule.starts_with("max_");
}

struct interval {
  double low = 0.0;
  double high = 0.0;
};

/// One metric against one limit.
struct comparison {
  std::string metric;
  std::string rule;
  double value = 0.0;
  std::optional<double> baseline;
  double limit = 0.0;  ///< The worst value that passes, in the metric's unit.
  bool passed = true;
  /// How much worse the value is than the baseline, or else than the limit, as a fraction of that.
  std::optional<double> loss;
  std::optional<interval> loss_interval;  ///< Of a paired comparison.
};

struct verdict {
  perflane::status status = status::infra_error;
  std::string reason;   ///< Value, baseline, limit and the next step, in words.
  std::string finding;  ///< The start of `reason`, without the next step. It is not stored.
  std::vector<std::string> warnings;
  std::vector<std::string> machine_evidence;  ///< What is wrong with the machine, if anything.
  /// The smallest slowdown, as a fraction, that would have failed.
  std::optional<double> detectable_slowdown;
  std::vector<comparison> comparisons;
  std::map<std::string, regression_rule> rules;  ///< By metric.
  std::vector<std::string> baseline_timestamps;  ///< Of the records compared with.
  /// Of the cohort whose baseline new software has left behind; else empty.
  std::string previous_software_profile_id;
};

}  // namespace perflane
