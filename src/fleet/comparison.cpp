#include "fleet/comparison.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "gate/policy.hpp"
#include "record/readings.hpp"
#include "support/statistics.hpp"

namespace perflane::fleet {
namespace {

/// The share of healthy fleets in which the t bound alone would name a node.
constexpr double false_alarm_allowance = 0.001;
constexpr double deviations_of_an_outlier = 6;
/// Among fewer nodes, one chance gap between two nodes would excuse any third.
constexpr std::size_t fewest_nodes_to_show_a_wide_spread = 5;
/// In a large fleet a few nodes lead by chance, though fewer than one in this many.
constexpr std::size_t nodes_per_lucky_run = 8;
/// A single node that is a little ahead of many proves nothing against them.
constexpr double least_lead_of_one_node = 0.15;
/// Among many nodes, one lucky run can put a node far ahead.
constexpr double least_lead_of_one_run = 0.45;
/// The standard deviation of a normal distribution, over its median absolute deviation.
constexpr double deviation_per_median_distance = 1.4826;

double median_distance(std::vector<double> shortfalls) {
  std::ranges::transform(shortfalls, shortfalls.begin(),
                         [](double shortfall) { return std::abs(shortfall); });
  return median(shortfalls);
}

/// The largest shortfall that passes. `tail` is the chance of a false alarm for each node.
double allowed_shortfall(std::vector<double> shortfalls, margins bounds, double tail) {
  // The median distance is not moved by slow nodes, so they cannot hide each other. But among few
  // nodes it is often far too small, so it only picks those whose deviation sets the limit.
  double const ordinary =
      std::max(bounds.least, deviations_of_an_outlier * deviation_per_median_distance *
                                 median_distance(shortfalls));
  if (ordinary > bounds.most && shortfalls.size() < fewest_nodes_to_show_a_wide_spread) {
    return bounds.most;
  }
  std::erase_if(shortfalls, [&](double shortfall) { return std::abs(shortfall) > ordinary; });

  // A median of n varies as a mean of 2n / pi does.
  auto const count = static_cast<double>(shortfalls.size());
  double const bound = student_t_bound(tail, shortfalls.size() - 1) *
                       standard_deviation(shortfalls) *
                       std::sqrt(1 + std::numbers::pi / (2 * count));
  return std::min(std::max(ordinary, std::min(bound, bounds.most)), bounds.widest());
}

/// Whether `value` is worse than `leader` by more than `allowed`, as a fraction of the leader.
bool trails(cohort_metric const& metric, double value, double leader, double allowed) {
  return worse_by(metric.spec, value, leader) > std::max(allowed * leader, metric.absolute_margin);
}

/// Whether the median fails to stand for a healthy node: half of the nodes are far from it, or it
/// is itself behind the best. `allowed` is the shortfall that passes, and `values` are best first.
bool median_misleads(cohort_metric const& metric, std::vector<double> const& values,
                     std::vector<double> const& shortfalls, double allowed) {
  auto const is_behind = [&](double leader, double least) {
    return trails(metric, metric.median, leader, std::max(allowed, least));
  };
  bool const is_small = values.size() < fewest_nodes_to_show_a_wide_spread;
  auto const leaders = std::max<std::size_t>(2, values.size() / nodes_per_lucky_run);
  double const distance = median_distance(shortfalls);
  return (distance > metric.margins.most / 2 &&
          distance * metric.median > metric.absolute_margin) ||
         is_behind(values[leaders - 1], 0) || is_behind(values[1], metric.margins.widest()) ||
         is_behind(values[0], is_small ? least_lead_of_one_node : least_lead_of_one_run) ||
         std::ranges::any_of(metric.second_best, [&](auto const& entry) {
           return is_behind(entry.second, least_lead_of_one_node);
         });
}

/// Widens the margins to the gate's limit, where that marks a metric that is known to vary.
void widen_margins(cohort_metric& metric, policy const& limits) {
  auto const rule = rule_for(limits, metric.spec);
  metric.absolute_margin = rule.threshold_absolute;
  metric.margins.most = std::max(metric.margins.most, rule.threshold_percent);
  metric.margins.least = std::max(metric.margins.least,
                                  override_for(limits, metric.spec).threshold_percent.value_or(0));
}

void add_run(cohort_metric& metric, std::string const& node, double value, policy const& limits) {
  widen_margins(metric, limits);
  // Keeps the better of the two values, and leaves the other in `value`.
  auto const keep_better = [&](std::map<std::string, double>& kept) {
    auto const [entry, is_first] = kept.try_emplace(node, value);
    if (worse_by(metric.spec, value, entry->second) < 0) {
      std::swap(value, entry->second);
    }
    return !is_first;
  };
  if (keep_better(metric.values)) {
    keep_better(metric.second_best);
  }
}

}  // namespace

double cohort_metric::shortfall_of(double value) const {
  return worse_by(spec, value, median) / median;
}

bool cohort_metric::is_behind(double value) const {
  return limit && worse_by(spec, value, *limit) > 0;
}

void compare_nodes(std::vector<cohort_metric>& metrics) {
  std::size_t comparisons = 0;
  for (auto const& metric : metrics) {
    comparisons += metric.values.size();
  }
  for (auto& metric : metrics) {
    std::vector<double> values;
    for (auto const& [node, value] : metric.values) {
      values.push_back(value);
    }
    std::ranges::sort(values, {}, [&](double value) { return worse_sign(metric.spec) * value; });
    metric.median = median(values);
    if (values.size() < fewest_comparable_nodes) {
      metric.is_too_spread = trails(metric, values.back(), values.front(), metric.margins.most);
      continue;
    }
    std::vector<double> shortfalls(values.size());
    std::ranges::transform(values, shortfalls.begin(),
                           [&](double value) { return metric.shortfall_of(value); });
    double const share = allowed_shortfall(
        shortfalls, metric.margins, false_alarm_allowance / static_cast<double>(comparisons));
    double const margin = std::max(share * metric.median, metric.absolute_margin);
    metric.limit = std::max(0.0, metric.median + worse_sign(metric.spec) * margin);
    metric.is_too_spread = median_misleads(metric, values, shortfalls, share);
  }
}

void fleet_values::add(std::string const& node, record const& result) {
  auto summary = summarize(result);
  // Unlike elsewhere a soak counts, as its peers are soaks too, and so does a degraded machine,
  // since that is what a fleet is searched for.
  summary.is_soak = false;
  if (!is_sound(summary) && summary.status != status::machine_degraded) {
    return;
  }
  auto work = summary.cohort;
  work.hardware_profile_id = work.software_profile_id = "";
  for (auto const& read : summary.metrics) {
    // A shortfall is a share of the median, which a count of 0 has none of.
    if (!read.spec.gated || read.value <= 0) {
      continue;
    }
    auto const& id = summary.benchmark_id;
    auto& known =
        metrics_
            .try_emplace(
                {id, work, read.spec.name, read.spec.unit},
                metric_across_cohorts{
                    {.benchmark_id = id, .cohort = work, .spec = read.spec, .spans_cohorts = true}})
            .first->second;
    auto const own =
        known.by_cohort.try_emplace(summary.cohort, cohort_metric{id, summary.cohort, read.spec});
    add_run(known.all_nodes, node, read.value, result.limits);
    add_run(own.first->second, node, read.value, result.limits);
  }
}

std::vector<cohort_metric> fleet_values::compared() const {
  std::vector<cohort_metric> all;
  for (auto const& [key, known] : metrics_) {
    bool const is_mixed = known.by_cohort.size() > 1;
    if (is_mixed) {
      all.push_back(known.all_nodes);
    }
    for (auto const& [subject, metric] : known.by_cohort) {
      if (!is_mixed || metric.values.size() >= fewest_comparable_nodes) {
        all.push_back(metric);
      }
    }
  }
  compare_nodes(all);
  return all;
}

}  // namespace perflane::fleet
