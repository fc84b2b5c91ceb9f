#include "gate/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "gate/policy.hpp"
#include "support/statistics.hpp"

namespace perflane {
namespace {

double negligible_under(regression_rule const& rule) {
  return std::min(rule.threshold_percent / 4, rule.warn_percent / 2);
}

/// Adds no range that holds a static limit, since a value in it could lie on either side.
void add_range(usual_samples& usual, std::string const& metric, double centre, double reach,
               policy const& limits) {
  auto const is_within = [&](static_limit const& limit) {
    return limit.metric == metric && std::abs(limit.value - centre) <= reach;
  };
  if (reach >= 0 && std::ranges::none_of(limits.static_limits, is_within)) {
    usual.ranges[metric] = {centre - reach, centre + reach};
  }
}

/// How far from the baseline's `centre` a value passes with no warning. The limit on drift from the
/// anchors may be nearer, but is never under twice the tightest limit.
double reach_of_pass(baseline const& base, double centre, metric const& spec,
                     regression_rule const& rule, policy const& limits) {
  auto const anchor = median_in(base.anchors(), spec.name).value_or(centre);
  return std::min(
      std::abs(centre) * std::min(rule.warn_percent, rule.threshold_percent),
      std::abs(anchor) * 2 * tightest_limit_of(limits, spec) - std::abs(centre - anchor));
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
  if (!base.has_values() || base.before_update() != nullptr) {
    return {};
  }
  usual_samples usual;
  for (auto const& item : base.records().back()->measured.readings) {
    auto const rule = rule_for(limits, item.spec, noise_on(base, subject.machine_id(), item.spec));
    if (auto const centre = base.median_of(item.spec.name); centre && rule.gated) {
      add_range(usual, item.spec.name, *centre,
                reach_of_pass(base, *centre, item.spec, rule, limits), limits);
    }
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
      auto const centre = median(values_in(runs, item.spec));
      add_range(usual, item.spec.name, centre, std::abs(centre) * negligible_under(rule), limits);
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
