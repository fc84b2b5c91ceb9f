#pragma once

// Turns a result's limits into the rule for each of its metrics.

#include "gate/noise.hpp"

namespace perflane {

/// However quiet the history, no default limit tightens below this.
inline constexpr double tightest_limit = 0.015;
/// No default limit is below this while its history is young, or on a machine that it has not seen.
inline constexpr double tightest_untried_limit = 0.05;
/// Fewer runs than this tell nothing of a metric's noise, and tighten no limit.
inline constexpr std::size_t fewest_runs_for_noise = 3;

/// The rule for a metric: what the config says of it, over the defaults.
[[nodiscard]] regression_rule rule_for(policy const& limits, metric const& spec);

/// The rule for a metric, with a default limit tightened as far as the history's noise allows.
[[nodiscard]] regression_rule rule_for(policy const& limits, metric const& spec,
                                       noise const& history);

/// The narrowest limit that any history could give a metric.
[[nodiscard]] double tightest_limit_of(policy const& limits, metric const& spec);

/// What the config says of a metric; nothing is set if it does not name it.
[[nodiscard]] regression_override override_for(policy const& limits, metric const& spec);

/// The limit that `history` needs for few false alarms, however wide.
[[nodiscard]] double limit_for_noise(noise const& history);

}  // namespace perflane
