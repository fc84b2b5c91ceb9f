#include "gate/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "gate/policy.hpp"
#include "support/statistics.hpp"

namespace perflane {
namespace {

/// The median of the first samples that `runs` took of a metric.
std::optional<double> first_sample_in(record_span runs, std::string const& metric) {
  std::vector<double> firsts;
  for (auto const* const run : runs) {
    if (auto const* const item = run->measured.find(metric);
        item != nullptr && !item->samples.empty()) {
      firsts.push_back(item->samples.front());
    }
  }
  return firsts.empty() ? std::nullopt : std::optional{median(firsts)};
}

/// Adds no range for a metric with a static limit, nor for one whose first sample is unlike its
/// median in `runs`: the lead of a rested GPU's first sample would hide a loss of that size.
void add_range(usual_ranges& ranges, std::string const& metric, double centre,
               regression_rule const& rule, record_span runs, policy const& limits) {
  auto const reach = std::abs(centre) * std::min(rule.threshold_percent / 4, rule.warn_percent / 2);
  auto const first = first_sample_in(runs, metric);
  if (rule.gated && first && std::abs(*first - centre) <= reach &&
      std::ranges::count(limits.static_limits, metric, &static_limit::metric) == 0) {
    ranges[metric] = {centre - reach, centre + reach};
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

}  // namespace

usual_ranges usual_for_verdict(std::span<record const> history, identity const& subject,
                               policy const& limits) {
  baseline const base{history, subject.cohort};
  if (!base.has_values() || base.before_update() != nullptr) {
    return {};
  }
  usual_ranges ranges;
  for (auto const& item : base.records().back()->measured.readings) {
    if (auto const centre = base.median_of(item.spec.name)) {
      auto const rule =
          rule_for(limits, item.spec, noise_on(base, subject.machine_id(), item.spec));
      add_range(ranges, item.spec.name, *centre, rule, base.records(), limits);
    }
  }
  return ranges;
}

usual_ranges usual_for_seed(std::span<record const> runs) {
  if (runs.empty()) {
    return {};
  }
  usual_ranges ranges;
  auto const& limits = runs.front().limits;
  std::vector<record const*> so_far;
  for (auto const& run : runs) {
    so_far.push_back(&run);
  }
  for (auto const& item : runs.front().measured.readings) {
    if (item.value) {
      add_range(ranges, item.spec.name, median(values_in(runs, item.spec)),
                first_rule(limits, item.spec), so_far, limits);
    }
  }
  return ranges;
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
