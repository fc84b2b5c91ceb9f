#include "fleet/comparison.hpp"

#include <cmath>
#include <numbers>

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
/// One lucky run can put a single node far ahead.
constexpr double least_lead_of_one_node = 0.45;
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

/// Whether the median fails to stand for a healthy node: half of the nodes are far from it, or it
/// is itself far behind the best. Among many nodes, one that is fast alone proves nothing.
bool median_misleads(cohort_metric const& metric, std::vector<double> shortfalls) {
  auto const exceeds = [&](double gap, double allowed) {
    return gap > allowed && gap * metric.median > metric.absolute_margin;
  };
  std::ranges::sort(shortfalls);
  auto const is_left_behind_by = [&](double shortfall, double allowed) {
    double const leader = 1 + worse_sign(metric.spec) * shortfall;
    return exceeds(-shortfall, std::max(allowed, metric.margins.widest()) * leader);
  };
  return exceeds(median_distance(shortfalls), metric.margins.most / 2) ||
         is_left_behind_by(shortfalls[1], 0) ||
         (shortfalls.size() < fewest_nodes_to_show_a_wide_spread &&
          is_left_behind_by(shortfalls[0], least_lead_of_one_node));
}

/// Widens the margins to the gate's limit, where that marks a metric that is known to vary.
void widen_margins(cohort_metric& metric, policy const& limits) {
  auto const rule = rule_for(limits, metric.spec);
  metric.absolute_margin = rule.threshold_absolute;
  metric.margins.most = std::max(metric.margins.most, rule.threshold_percent);
  metric.margins.least = std::max(metric.margins.least,
                                  override_for(limits, metric.spec).threshold_percent.value_or(0));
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
    metric.median = median(values);
    if (values.size() < fewest_comparable_nodes) {
      continue;
    }
    std::ranges::transform(values, values.begin(),
                           [&](double v) { return metric.shortfall_of(v); });
    double const share = allowed_shortfall(
        values, metric.margins, false_alarm_allowance / static_cast<double>(comparisons));
    double const margin = std::max(share * metric.median, metric.absolute_margin);
    metric.limit = std::max(0.0, metric.median + worse_sign(metric.spec) * margin);
    metric.is_too_spread = median_misleads(metric, values);
  }
}

void fleet_values::add(std::string const& node, record const& result) {
  auto const summary = summarize(result);
  // Unlike elsewhere a degraded machine counts, since it is what a fleet is searched for.
  if (!is_sound(summary) && summary.status != status::machine_degraded) {
    return;
  }
  for (auto const& read : summary.metrics) {
    // A shortfall is a share of the median, which a count of 0 has none of.
    if (!read.spec.gated || read.value <= 0) {
      continue;
    }
    auto& metric = metrics_
                       .try_emplace({summary.benchmark_id, summary.cohort, read.spec.name},
                                    cohort_metric{summary.benchmark_id, summary.cohort, read.spec})
                       .first->second;
    widen_margins(metric, result.limits);
    auto& best = metric.values.try_emplace(node, read.value).first->second;
    best = worse_by(read.spec, read.value, best) < 0 ? read.value : best;
  }
}

std::vector<cohort_metric> fleet_values::compared() const {
  std::vector<cohort_metric> all;
  all.reserve(metrics_.size());
  for (auto const& [key, metric] : metrics_) {
    all.push_back(metric);
  }
  compare_nodes(all);
  return all;
}

}  // namespace perflane::fleet
