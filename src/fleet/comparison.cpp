#include "fleet/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <nlohmann/json.hpp>

#include "gate/policy.hpp"
#include "record/readings.hpp"
#include "support/statistics.hpp"

namespace perflane::fleet {
namespace {

/// The share of healthy fleets in which the t bound alone would name a node.
constexpr double false_alarm_allowance = 0.001;
constexpr double deviations_of_an_outlier = 6;
/// Among fewer, one chance gap between two nodes would excuse any third.
constexpr std::size_t fewest_nodes_to_show_a_wide_spread = 5;
/// One lucky run can put a single node far ahead.
constexpr double least_lead_of_one_node = 0.45;
/// Of a normal distribution.
constexpr double deviation_per_median_distance = 1.4826;

double median_distance(std::vector<double> losses) {
  std::ranges::transform(losses, losses.begin(), [](double loss) { return std::abs(loss); });
  return median(losses);
}

/// `losses` are all the nodes', and `tail` is the chance of a false alarm for each.
double allowed_loss(std::vector<double> losses, margins bounds, double tail) {
  // The median distance is not moved by slow nodes, so they cannot hide each other. But among few
  // nodes it is often far too small, so it only picks those whose deviation sets the limit.
  double const ordinary =
      std::max(bounds.least,
               deviations_of_an_outlier * deviation_per_median_distance * median_distance(losses));
  if (ordinary > bounds.most && losses.size() < fewest_nodes_to_show_a_wide_spread) {
    return bounds.most;
  }
  std::erase_if(losses, [&](double loss) { return std::abs(loss) > ordinary; });

  // A median of n varies as a mean of 2n / pi does.
  auto const count = static_cast<double>(losses.size());
  double const bound = student_t_bound(tail, losses.size() - 1) * standard_deviation(losses) *
                       std::sqrt(1 + std::numbers::pi / (2 * count));
  return std::min(std::max(ordinary, std::min(bound, bounds.most)), bounds.widest());
}

/// Whether the median fails to stand for a healthy node: half of the nodes are far from it, or it
/// is itself far behind the best. Among many nodes, one that is fast alone proves nothing.
bool median_misleads(cohort_metric const& metric, std::vector<double> losses) {
  auto const exceeds = [&](double gap, double allowed) {
    return gap > allowed && gap * metric.median > metric.absolute_margin;
  };
  std::ranges::sort(losses);
  auto const is_left_behind_by = [&](double loss, double allowed) {
    double const leader = metric.better == direction::lower ? 1 + loss : 1 - loss;
    return exceeds(-loss, std::max(allowed, metric.margins.widest()) * leader);
  };
  return exceeds(median_distance(losses), metric.margins.most / 2) ||
         is_left_behind_by(losses[1], 0) ||
         (losses.size() < fewest_nodes_to_show_a_wide_spread &&
          is_left_behind_by(losses[0], least_lead_of_one_node));
}

/// A limit that the gate holds wider than ours marks a metric that is known to vary.
void widen_margins(cohort_metric& metric, record const& result, policy const& limits) {
  auto const rule =
      limits.rule_for({.name = metric.name,
                       .unit = metric.unit,
                       .better = metric.better,
                       .kind = kind_of(result, metric.name).value_or(metric_class::time)});
  metric.absolute_margin = rule.threshold_absolute;
  metric.margins.most = std::max(metric.margins.most, rule.threshold_percent);
  if (auto const given = limits.overrides.find(metric.name); given != limits.overrides.end()) {
    metric.margins.least =
        std::max(metric.margins.least, given->second.threshold_percent.value_or(0));
  }
}

}  // namespace

double cohort_metric::loss_of(double value) const {
  return (better == direction::lower ? value - median : median - value) / median;
}

bool cohort_metric::is_behind(double value) const {
  return limit && (better == direction::lower ? value > *limit : value < *limit);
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
    std::ranges::transform(values, values.begin(), [&](double v) { return metric.loss_of(v); });
    double const share = allowed_loss(values, metric.margins,
                                      false_alarm_allowance / static_cast<double>(comparisons));
    double const margin = std::max(share * metric.median, metric.absolute_margin);
    metric.limit = metric.better == direction::lower ? metric.median + margin
                                                     : std::max(0.0, metric.median - margin);
    metric.is_too_spread = median_misleads(metric, values);
  }
}

void fleet_values::add(std::string const& node, record const& result) {
  auto const summary = summarize(result);
  // Unlike elsewhere a degraded machine counts, since it is what a fleet is searched for.
  if (!is_sound(summary) && summary.status != status_names[status::machine_degraded]) {
    return;
  }
  auto const limits =
      read_policy(json_field{*result.document, result.benchmark_id}.section("configured_limits"));
  for (auto const& read : summary.metrics) {
    // A loss is a share of the median, which a count of 0 has none of.
    if (!read.gated || read.value <= 0) {
      continue;
    }
    auto& metric = metrics_
                       .try_emplace({result.benchmark_id, result.cohort, read.name},
                                    cohort_metric{.benchmark_id = result.benchmark_id,
                                                  .cohort = result.cohort,
                                                  .name = read.name,
                                                  .unit = read.unit,
                                                  .better = read.better})
                       .first->second;
    widen_margins(metric, result, limits);
    auto& best = metric.values.try_emplace(node, read.value).first->second;
    best =
        read.better == direction::lower ? std::min(best, read.value) : std::max(best, read.value);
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
