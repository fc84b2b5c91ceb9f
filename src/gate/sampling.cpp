#include "gate/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "gate/policy.hpp"
#include "support/statistics.hpp"

namespace perflane {
namespace {

/// Adds no range for a metric whose static limit is near enough to need a well known median.
void add_range(usual_ranges& ranges, metric const& spec, double centre, double limit,
               policy const& limits) {
  auto const allowed = std::abs(centre) * limit;
  if (rule_for(limits, spec).gated &&
      std::ranges::none_of(limits.static_limits, [&](static_limit const& fixed) {
        return fixed.metric == spec.name && std::abs(fixed.value - centre) <= allowed;
      })) {
    ranges[spec.name] = {centre - allowed / 4, centre + allowed / 4};
  }
}

/// The limit that a new baseline of so many runs starts with.
double first_limit(policy const& limits, metric const& spec, std::size_t runs, double deviation) {
  return rule_for(limits, spec, {.deviation = deviation, .runs = runs, .is_untried = true})
      .threshold_percent;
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
      add_range(ranges, item.spec, *centre, rule.threshold_percent, limits);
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
  for (auto const& item : runs.front().measured.readings) {
    if (item.value) {
      add_range(ranges, item.spec, median(values_in(runs, item.spec)),
                first_limit(limits, item.spec, baseline_window, 0.0), limits);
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
           first_limit(first.limits, item.spec, runs.size(), deviation) <=
               first_limit(first.limits, item.spec, baseline_window, 0.0);
  });
}

}  // namespace perflane
