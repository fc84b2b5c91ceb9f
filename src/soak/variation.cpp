// The statistics of one metric over the runs: its spread, its slopes and a second speed.

#include <algorithm>
#include <cmath>

#include "gate/findings.hpp"
#include "gate/policy.hpp"
#include "soak/analysis.hpp"
#include "soak/patterns.hpp"
#include "support/statistics.hpp"

namespace perflane::soak {
namespace {

/// Two speeds that lie closer than this may be steps of the timer.
constexpr double least_gap_s = 10e-6;

/// The noise as the gate finds it in a window of runs; of a long soak, the median window's.
noise noise_in(std::span<double const> values) {
  auto const window = std::min(values.size(), noise_window);
  std::vector<double> deviations;
  for (auto rest = values; rest.size() >= window; rest = rest.subspan(window)) {
    deviations.push_back(step_deviation(rest.first(window)));
  }
  return {.deviation = median(deviations), .runs = window};
}

/// How many values break `rule` against the rolling baseline of those before them.
std::size_t count_past(regression_rule const& rule, metric const& spec,
                       std::vector<double> const& values) {
  std::size_t count = 0;
  for (auto value = values.begin() + std::min(values.size(), baseline_window);
       value != values.end(); ++value) {
    auto const base = median({value - baseline_window, value});
    auto const worse = worse_by(spec, *value, base);
    count += worse > rule.threshold_percent * base && worse > rule.threshold_absolute ? 1 : 0;
  }
  return count;
}

/// The logarithm makes a time and its rate the same series, and a difference a ratio.
double slowness(metric const& spec, double value) { return worse_sign(spec) * std::log(value); }

/// The slope against the member `cause` of a run. `toward` is -1 where a lower one would slow it.
template <typename Cause>
std::optional<slope> slope_of(metric const& spec, std::span<run const> runs, Cause cause,
                              double toward) {
  std::vector<point> points;
  for (auto const& each : runs) {
    std::optional<double> const x = each.*cause;
    if (auto const value = metric_reader(spec)(each); x && value) {
      points.push_back({toward * *x, slowness(spec, *value)});
    }
  }
  auto const found = trend_in(std::move(points));
  if (!found) {
    return std::nullopt;
  }
  return slope{.from = toward * found->low.x,
               .to = toward * found->high.x,
               .slowdown = std::expm1(found->high.y - found->low.y),
               .is_beyond_noise = found->rises};
}

/// Looks for two speeds in the runs' medians, and then in their samples.
std::optional<speed_pair> two_speeds_of(metric const& spec, std::span<run const> runs) {
  std::vector<double> medians;
  std::vector<double> samples;
  std::optional<double> sample_s;
  for (auto const& each : runs) {
    if (auto const found = each.metrics.find(spec.name); found != each.metrics.end()) {
      medians.push_back(slowness(spec, found->second.value));
      for (double const sample : found->second.last_samples) {
        samples.push_back(slowness(spec, sample));
      }
      sample_s = metric_reader({.name = "time_s"})(each);
    }
  }
  for (bool const within_runs : {false, true}) {
    auto const levels = two_levels_in(within_runs ? samples : medians, medians.size());
    if (levels && !(sample_s && *sample_s * std::expm1(levels->high - levels->low) < least_gap_s)) {
      return speed_pair{.fast = std::exp(worse_sign(spec) * levels->low),
                        .slow = std::exp(worse_sign(spec) * levels->high),
                        .slow_share = levels->high_share,
                        .within_runs = within_runs};
    }
  }
  return std::nullopt;
}

}  // namespace

metric_statistics statistics_of(metric const& spec, std::span<run const> runs,
                                policy const& limits) {
  auto const values = values_in(runs, metric_reader(spec));
  auto const history = noise_in(values);
  auto const rule = rule_for(limits, spec, history);
  metric_statistics made{.unit = spec.unit,
                         .median = median(values),
                         .min = std::ranges::min(values),
                         .max = std::ranges::max(values),
                         .gate_limit = rule.threshold_percent,
                         .runs_past_limit = count_past(rule, spec, values)};
  if (auto const within = values_in(runs, metric_reader(spec, &run_metric::deviation));
      !within.empty()) {
    made.deviation_within = median(within);
  }
  if (values.size() > 1) {
    made.deviation_between = deviation(values);
  }
  if (values.size() >= baseline_window) {
    // The gate's limit without the config's say, and without the default as its ceiling.
    made.limit_could_hold =
        std::max(rule_for({}, spec, history).threshold_percent, limit_for_noise(history));
  }
  if (measures_speed(spec) && made.min > 0) {
    made.against_temperature = slope_of(spec, runs, &run::temperature_c, 1.0);
    made.against_clock = slope_of(spec, runs, &run::sm_clock_mhz, -1.0);
    made.against_time = slope_of(spec, runs, &run::t_s, 1.0);
    made.two_speeds = two_speeds_of(spec, runs);
  }
  return made;
}

}  // namespace perflane::soak
