// The output of `perflane fleet`.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fleet/collect.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace perflane::fleet {
namespace {

std::string metrics_table(std::span<cohort_metric const> metrics) {
  table rows;
  rows.add({"Benchmark", "Metric", "Nodes", "Median", "Limit", "Worst", "On"});
  for (auto const& metric : metrics) {
    auto const& [node, value] = *std::ranges::max_element(
        metric.values, {}, [&](auto const& entry) { return metric.shortfall_of(entry.second); });
    auto const shown = [&](double amount) { return format_quantity(amount, metric.spec.unit); };
    rows.add({metric.benchmark_id, metric.spec.name,
              fmt::format("{}{}", metric.values.size(), metric.spans_cohorts ? ", mixed" : ""),
              shown(metric.median), metric.limit ? shown(*metric.limit) : "too few nodes",
              shown(value), node});
  }
  return metrics.empty() ? "" : rows.render() + '\n';
}

std::string node_text(node_report const& node) {
  auto text = fmt::format("{}: {}\n", node.name, node_state_names[node.state]);
  for (auto const& reason : node.reasons) {
    text += fmt::format("  {}\n", one_line(reason));
  }
  if (node.state > node_state::failed && node.records > 0) {
    text += fmt::format("  records kept: {}\n", node.records);
  }
  if (!node.log.empty()) {
    text += fmt::format("  log of job {}: {}\n", node.job, node.log.string());
  }
  return text + '\n';
}

json metric_json(cohort_metric const& metric) {
  auto behind = json::array();
  for (auto const& [node, value] : metric.values) {
    if (metric.is_behind(value)) {
      behind.push_back(node);
    }
  }
  return {{"benchmark_id", metric.benchmark_id},
          {"hardware_profile_id", or_null(metric.cohort.hardware_profile_id)},
          {"software_profile_id", or_null(metric.cohort.software_profile_id)},
          {"metric", metric.spec.name},
          {"unit", metric.spec.unit},
          {"better", better_names[metric.spec.direction]},
          {"median", metric.median},
          {"limit", or_null(metric.limit)},
          {"too_spread", metric.is_too_spread},
          {"values", metric.values},
          {"behind", behind}};
}

}  // namespace

std::string report_text(fleet_report const& report) {
  auto text = metrics_table(report.metrics);
  std::map<node_state, int> counts;
  int records = 0;
  for (auto const& node : report.nodes) {
    ++counts[node.state];
    records += node.records;
    if (node.state != node_state::ok) {
      text += node_text(node);
    }
  }
  std::vector<std::string> totals;
  totals.reserve(counts.size());
  for (auto const& [state, count] : counts) {
    totals.push_back(fmt::format("{} {}", count, node_state_names[state]));
  }
  return printable(fmt::format("{}Nodes: {}. Records: {}, of which {} were added to the store.\n",
                               text, fmt::join(totals, ", "), records, report.newly_stored));
}

json report_json(fleet_report const& report) {
  auto nodes = json::array();
  for (auto const& node : report.nodes) {
    nodes.push_back({{"name", node.name},
                     {"state", node_state_names[node.state]},
                     {"reasons", node.reasons},
                     {"job", or_null(node.job)},
                     {"log", or_null(node.log.string())},
                     {"records", node.records}});
  }
  auto metrics = json::array();
  for (auto const& metric : report.metrics) {
    metrics.push_back(metric_json(metric));
  }
  return {{"lane", report.lane},
          {"folder", report.folder.string()},
          {"stored", report.newly_stored},
          {"nodes", nodes},
          {"metrics", metrics}};
}

}  // namespace perflane::fleet
