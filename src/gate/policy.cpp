#include "gate/policy.hpp"

#include <algorithm>

#include "support/statistics.hpp"

namespace perflane {
namespace {

constexpr double limit_in_deviations = 3.5;

/// The limit for a deviation that `count` values gave. With fewer than a full window it is known
/// less well, which Student's t allows for.
double limit_for(double deviation, std::size_t count) {
  constexpr double tail = 0.0025;
  return limit_in_deviations * deviation * student_t_bound(tail, count - 1) /
         student_t_bound(tail, noise_window - 1);
}

regression_rule fastvideo_rule(metric const& spec) {
  if (spec.kind == metric_kind::model_latency) {
    return {.threshold_percent = 0.08,
            .warn_percent = 0.04,
            .threshold_absolute = spec.direction == better::lower ? 0.5 : 0.05};
  }
  return {.threshold_percent = 0.05,
          .warn_percent = 0.03,
          .threshold_absolute = spec.kind == metric_kind::peak_memory ? 256 : 0.25};
}

regression_rule default_rule(metric_kind kind) {
  switch (kind) {
    case metric_kind::memory_bandwidth:
      return {.threshold_percent = 0.25, .warn_percent = 0.15};
    case metric_kind::storage:
      return {.threshold_percent = 0.30, .warn_percent = 0.20};
    case metric_kind::model_latency:
      return {.threshold_percent = 0.08, .warn_percent = 0.04};
    case metric_kind::stage_time:
    case metric_kind::peak_memory:
      return {.threshold_percent = 0.05, .warn_percent = 0.03};
    default:
      return {.threshold_percent = 0.20, .warn_percent = 0.10};
  }
}

}  // namespace

regression_override override_for(policy const& limits, metric const& spec) {
  auto const found = limits.overrides.find(spec.name);
  return found == limits.overrides.end() ? regression_override{} : found->second;
}

regression_rule rule_for(policy const& limits, metric const& spec) {
  auto const given = override_for(limits, spec);
  auto rule =
      limits.source == threshold_source::perflane ? default_rule(spec.kind) : fastvideo_rule(spec);
  if (given.threshold_percent) {
    rule.threshold_percent = *given.threshold_percent;
    rule.warn_percent = rule.threshold_percent / 2;
  }
  rule.warn_percent =
      std::min(given.warn_percent.value_or(rule.warn_percent), rule.threshold_percent);
  rule.threshold_absolute = given.threshold_absolute.value_or(rule.threshold_absolute);
  // Whoever writes a limit for a metric means it to be enforced.
  rule.gated =
      given.gated.value_or(spec.gated || given.threshold_percent || given.threshold_absolute);
  return rule;
}

regression_rule rule_for(policy const& limits, metric const& spec, noise const& history) {
  auto rule = rule_for(limits, spec);
  auto const given = override_for(limits, spec);
  bool const knows_noise = history.runs >= fewest_runs_for_noise;
  if (limits.source != threshold_source::perflane || given.threshold_percent ||
      (!knows_noise && !history.limit_before_accept)) {
    return rule;
  }
  // Whoever asks for a warning at some level does not want a failure below it.
  auto const tightest = std::max(tightest_limit, given.warn_percent.value_or(0.0));
  auto const needed = knows_noise ? std::max(tightest, limit_for_noise(history)) +
                                        std::max(0.0, history.gap) +
                                        limit_in_deviations * history.machine_deviation
                                  : std::max(tightest, *history.limit_before_accept);
  auto const least =
      history.is_untried || history.runs < baseline_window ? tightest_untried_limit : 0.0;
  rule.threshold_percent = std::min(rule.threshold_percent, std::max(least, needed));
  if (!given.warn_percent) {
    rule.warn_percent = std::min(rule.warn_percent, 0.75 * rule.threshold_percent);
  }
  return rule;
}

double tightest_limit_of(policy const& limits, metric const& spec) {
  return rule_for(limits, spec, noise{.runs = noise_window}).threshold_percent;
}

double limit_for_noise(noise const& history) {
  auto const daily = history.days < 2 ? 0.0 : limit_for(history.daily_deviation, history.days);
  // A few days tell so little that their limit would be wider than with none.
  return std::max(limit_for(history.deviation, history.runs),
                  history.days < baseline_window ? std::min(daily, tightest_untried_limit) : daily);
}

}  // namespace perflane
