#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/limits.hpp"
#include "record/measurement.hpp"
#include "record/verdict.hpp"

namespace perflane {

/// A config's limits for one device.
struct policy {
  std::vector<static_limit> static_limits;
  std::map<std::string, regression_override> overrides;

  /// What the config says of the metric, over the defaults of its class.
  [[nodiscard]] regression_rule rule_for(metric_spec const& metric) const;
};

}  // namespace perflane
