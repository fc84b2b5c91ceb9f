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
  infra_error
};
inline constexpr enum_names<status, 6> status_names{
    {"PASS", "CALIBRATION_NEEDED", "REGRESSION", "WRONG_OUTPUT", "RECIPE_MISMATCH", "INFRA_ERROR"}};

[[nodiscard]] constexpr bool is_success(status value) {
  return value == status::pass || value == status::calibration_needed;
}

[[nodiscard]] constexpr exit_status exit_status_of(status value, bool require_baseline) {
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

/// The `rule` of a comparison with the baseline. A static limit has its key there.
inline constexpr char const* baseline_rule = "baseline";

/// One metric against one limit.
struct comparison {
  std::string metric;
  std::string rule;
  double value = 0.0;
  std::optional<double> baseline;
  double limit = 0.0;  ///< The worst value that passes, in the metric's unit.
  bool passed = true;
};

struct verdict {
  perflane::status status = status::infra_error;
  std::string reason;  ///< Value, baseline, limit and the next step, in words.
  std::vector<std::string> warnings;
  std::vector<comparison> comparisons;
  std::map<std::string, regression_rule> rules;  ///< By metric.
  std::vector<std::string> baseline_timestamps;  ///< Of the records compared with.
};

}  // namespace perflane
