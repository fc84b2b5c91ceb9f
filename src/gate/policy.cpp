#include "gate/policy.hpp"

#include <algorithm>

namespace perflane {
namespace {

regression_rule default_rule(metric_class kind) {
  switch (kind) {
    case metric_class::memory_bandwidth:
      return {.threshold_percent = 0.25, .warn_percent = 0.15};
    case metric_class::storage:
      return {.threshold_percent = 0.30, .warn_percent = 0.20};
    case metric_class::model_latency:
      return {.threshold_percent = 0.08, .warn_percent = 0.04};
    case metric_class::stage_time:
    case metric_class::peak_memory:
      return {.threshold_percent = 0.05, .warn_percent = 0.03};
    default:
      return {.threshold_percent = 0.20, .warn_percent = 0.10};
  }
}

}  // namespace

regression_rule policy::rule_for(metric_spec const& metric) const {
  auto const found = overrides.find(metric.name);
  auto const given = found == overrides.end() ? regression_override{} : found->second;
  auto rule = default_rule(metric.kind);
  if (given.threshold_percent) {
    rule.threshold_percent = *given.threshold_percent;
    rule.warn_percent = rule.threshold_percent / 2;
  }
  rule.warn_percent =
      std::min(given.warn_percent.value_or(rule.warn_percent), rule.threshold_percent);
  rule.threshold_absolute = given.threshold_absolute.value_or(0.0);
  // Whoever writes a limit for a metric means it to be enforced.
  rule.gated =
      given.gated.value_or(metric.gated || given.threshold_percent || given.threshold_absolute);
  return rule;
}

}  // namespace perflane
