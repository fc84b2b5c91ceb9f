#include "gate/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "gate/findings.hpp"
#include "gate/loosening.hpp"
#include "gate/policy.hpp"
#include "support/statistics.hpp"

namespace perflane {
namespace {

double negligible_under(regression_rule const& rule) {
  return std::min(rule.threshold_percent / 4, rule.warn_percent / 2);
}

using value_range = std::pair<double, double>;

value_range around(double centre, double fraction) {
  return {centre - std::abs(centre) * fraction, centre + std::abs(centre) * fraction};
}

/// Adds no range that holds a static limit, since a value in it could lie on either side.
void add_range(usual_samples& usual, std::string const& metric, value_range range,
               policy const& limits) {
  auto const is_within = [&](static_limit const& limit) {
    return limit.metric == metric && range.first <= limit.value && limit.value <= range.second;
  };
  if (range.first <= range.second && std::ranges::none_of(limits.static_limits, is_within)) {
    usual.ranges[metric] = range;
  }
}

/// The rule that a new baseline of so many runs starts with.
regression_rule first_rule(policy const& limits, metric const& spec,
                           std::size_t runs = baseline_window, double deviation = 0.0) {
  return rule_for(limits, spec, {.deviation = deviation, .runs = runs, .is_untried = true});
}

std::vector<double> values_in(std::span<record const> runs, metric const& spec) {
  std::vector<double> values;
  for (auto const& run : runs) {
    if (auto const value = run.measured.value(spec.name)) {
      values.push_back(*value);
    }
  }
  return values;
}

/// Whether a run's first sample of each gated metric would have done for its median.
bool starts_at_its_median(record const& run) {
  return std::ranges::all_of(run.measured.readings, [&](reading const& item) {
    return !run.is_gated(item.spec) || !item.value || item.samples.empty() ||
           std::abs(item.samples.front() - *item.value) <=
               negligible_fraction(run.limits, item.spec) * std::abs(*item.value);
  });
}

}  // namespace

double negligible_fraction(policy const& limits, metric const& spec) {
  auto rule = rule_for(limits, spec);
  rule.threshold_percent = tightest_limit_of(limits, spec);
  return negligible_under(rule);
}

usual_samples usual_for_verdict(std::span<record const> history, identity const& subject,
                                policy const& limits) {
  baseline const base{history, subject.cohort};
  if (!base.has_values()) {
    return {};
  }
  auto const& newest = *base.records().back();
  if (!newest.is_fastvideo && !looser_limits(newest.limits, limits).empty()) {
    return {.needs_all = true};  // The baseline's own limits judge the run too.
  }
  // Where the clock moves with heat, the baseline is scaled to a clock that is not yet known.
  if (base.before_update() != nullptr || limits.heat) {
    return {};
  }
  usual_samples usual;
  for (auto const& item : newest.measured.readings) {
    auto const& spec = item.spec;
    auto const seen = noise_on(base, subject.machine_id(), spec);
    auto const rule = rule_for(limits, spec, seen);
    auto const centre = base.median_of(spec.name);
    if (!centre || !rule.gated) {
      continue;
    }
    auto range = around(*centre, std::min(rule.warn_percent, rule.threshold_percent));
    if (auto const anchor = median_in(base.anchors(), spec.name)) {
      auto const drift = around(
          *anchor, drift_rule(base, subject.machine_id(), spec, limits, seen).threshold_percent);
      if (worse_sign(spec) > 0) {
        range.second = std::min(range.second, drift.second);
      } else {
        range.first = std::max(range.first, drift.first);
      }
    }
    add_range(usual, spec.name, range, limits);
  }
  return usual;
}

usual_samples usual_for_seed(std::span<record const> runs) {
  if (runs.empty()) {
    return {};
  }
  usual_samples usual{.one_is_enough = std::ranges::all_of(runs, starts_at_its_median)};
  auto const& limits = runs.front().limits;
  for (auto const& item : runs.front().measured.readings) {
    if (auto const rule = first_rule(limits, item.spec); item.value && rule.gated) {
      add_range(usual, item.spec.name,
                around(median(values_in(runs, item.spec)), negligible_under(rule)), limits);
    }
  }
  return usual;
}

bool are_enough_seeds(std::span<record const> runs) {
  if (runs.size() < fewest_runs_for_noise || runs.size() >= baseline_window) {
    return runs.size() >= baseline_window;
  }
  auto const& first = runs.front();
  return std::ranges::all_of(first.measured.readings, [&](reading const& item) {
    auto const deviation = step_deviation(values_in(runs, item.spec));
    return !first.is_gated(item.spec) ||
           first_rule(first.limits, item.spec, runs.size(), deviation).threshold_percent <=
               first_rule(first.limits, item.spec).threshold_percent;
  });
}

}  // namespace perflane
