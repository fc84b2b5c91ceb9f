#include "fleet/report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "report/table.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::string fleet_metrics_table(std::span<fleet::cohort_metric const> metrics) {
  table rows;
  rows.add({"Benchmark", "Metric", "Nodes", "Median", "Limit", "Worst", "On"});
  for (auto const& metric : metrics) {
    auto const& [node, value] = *std::ranges::max_element(
        metric.values, {}, [&](auto const& entry) { return metric.loss_of(entry.second); });
    auto const shown = [&](double amount) { return format_quantity(amount, metric.unit); };
    rows.add({metric.benchmark_id, metric.name, std::to_string(metric.values.size()),
              shown(metric.median), metric.limit ? shown(*metric.limit) : "too few nodes",
              shown(value), node});
  }
  return metrics.empty() ? "" : rows.render() + '\n';
}

std::string fleet_node_text(fleet::node_report const& node) {
  auto text = fmt::format("{}: {}\n", node.name, fleet::node_state_names[node.state]);
  for (auto const& reason : node.reasons) {
    text += fmt::format("  {}\n", reason);
  }
  if (node.state > fleet::node_state::failed && node.records > 0) {
    text += fmt::format("  records kept: {}\n", node.records);
  }
  if (!node.log.empty()) {
    text += fmt::format("  log of job {}: {}\n", node.job, node.log.string());
  }
  return text + '\n';
}

json fleet_metric_json(fleet::cohort_metric const& metric) {
  auto behind = json::array();
  for (auto const& [node, value] : metric.values) {
    if (metric.is_behind(value)) {
      behind.push_back(node);
    }
  }
  return {{"benchmark_id", metric.benchmark_id},
          {"hardware_profile_id", metric.cohort.hardware_profile_id},
          {"software_profile_id", metric.cohort.software_profile_id},
          {"metric", metric.name},
          {"unit", metric.unit},
          {"better", direction_names[metric.better]},
          {"median", metric.median},
          {"limit", or_null(metric.limit)},
          {"too_spread", metric.is_too_spread},
          {"values", metric.values},
          {"behind", behind}};
}

}  // namespace

std::string fleet_text(fleet::fleet_report const& report) {
  auto text = fleet_metrics_table(report.metrics);
  std::map<fleet::node_state, int> counts;
  int records = 0;
  for (auto const& node : report.nodes) {
    ++counts[node.state];
    records += node.records;
    if (node.state != fleet::node_state::ok) {
      text += fleet_node_text(node);
    }
  }
  std::vector<std::string> totals;
  totals.reserve(counts.size());
  for (auto const& [state, count] : counts) {
    totals.push_back(fmt::format("{} {}", count, fleet::node_state_names[state]));
  }
  return printable(fmt::format("{}Nodes: {}. Records: {}, of which {} were added to the store.\n",
                               text, fmt::join(totals, ", "), records, report.newly_stored));
}

json fleet_json(fleet::fleet_report const& report) {
  auto nodes = json::array();
  for (auto const& node : report.nodes) {
    nodes.push_back({{"name", node.name},
                     {"state", fleet::node_state_names[node.state]},
                     {"reasons", node.reasons},
                     {"job", or_null(node.job)},
                     {"log", or_null(node.log.string())},
                     {"records", node.records}});
  }
  auto metrics = json::array();
  for (auto const& metric : report.metrics) {
    metrics.push_back(fleet_metric_json(metric));
  }
  return {{"lane", report.lane},
          {"folder", report.folder.string()},
          {"stored", report.newly_stored},
          {"nodes", nodes},
          {"metrics", metrics}};
}

}  // namespace perflane
