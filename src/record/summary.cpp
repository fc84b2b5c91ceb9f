#include "record/summary.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "support/lookup.hpp"

namespace perflane {
namespace {

void add_limits(metric_summary& metric, json const& comparisons) {
  auto const headroom = [&](double limit) { return std::abs(limit - metric.value); };
  for (auto const& compared : comparisons) {
    auto const limit = number_at(compared, {"limit"});
    if (!limit || text_at(compared, {"metric"}) != metric.name) {
      continue;
    }
    if (auto const rule = text_at(compared, {"rule"});
        rule == baseline_rule || rule == paired_rule) {
      metric.baseline = number_at(compared, {"baseline"});
    }
    bool const broken = value_at(compared, {"passed"}) == false;
    if (broken ||
        (metric.passed && (!metric.limit || headroom(*limit) < headroom(*metric.limit)))) {
      metric.limit = limit;
      metric.passed = !broken;
    }
  }
}

std::vector<metric_summary> own_metrics(record const& whole) {
  std::vector<metric_summary> metrics;
  for (auto const& entry : value_at(*whole.document, {"metrics"}).items()) {
    if (auto const value = whole.values.find(entry.key()); value != whole.values.end()) {
      auto const& fields = entry.value();
      // The config's word, where the record has it, and else the workload's.
      auto const& ruled =
          value_at(*whole.document, {"regression_thresholds", entry.key(), "gated"});
      metrics.push_back(
          {.name = entry.key(),
           .unit = text_at(fields, {"unit"}),
           .better = direction_names.parse(text_at(fields, {"better"})).value_or(direction::lower),
           .gated = (ruled.is_boolean() ? ruled : value_at(fields, {"gated"})) != false,
           .value = value->second,
           .share_of_peak = number_at(fields, {"share_of_peak"})});
      add_limits(metrics.back(), value_at(*whole.document, {"comparisons"}));
    }
  }
  return metrics;
}

/// FastVideo's records keep neither units nor the baseline that they were compared with.
std::vector<metric_summary> metrics_of_fastvideo(record const& whole) {
  std::vector<metric_summary> metrics;
  for (std::string const name : fastvideo_metrics) {
    if (auto const value = whole.values.find(name); value != whole.values.end()) {
      bool const is_rate = name == "throughput";
      auto const* const amount_unit = name == "memory" ? "MiB" : "s";
      metrics.push_back(
          {.name = name,
           .unit = is_rate ? "frames/s" : amount_unit,
           .better = is_rate ? direction::higher : direction::lower,
           .gated = value_at(*whole.document, {"regression_thresholds", name, "gated"}) != false,
           .value = value->second});
    }
  }
  return metrics;
}

}  // namespace

record_summary summarize(record const& whole) {
  bool const is_ours = !whole.text("perflane_schema").empty();
  record_summary summary{.benchmark_id = whole.benchmark_id,
                         .time = whole.time,
                         .cohort = whole.cohort,
                         .unit = whole.unit,
                         .status = whole.text("comparison_status"),
                         .eligible = whole.eligible,
                         .is_anchor = whole.is_anchor,
                         .restarts_baseline = whole.restarts_baseline,
                         .is_soak = value_at(*whole.document, {"soak"}).is_object(),
                         .lane = whole.text("lane"),
                         .family = whole.text("family"),
                         .engine = is_ours ? whole.text("engine") : "fastvideo",
                         .gpu_type = whole.text("gpu_type"),
                         .run_source = whole.text("run_source"),
                         .commit = whole.text("commit_sha"),
                         .branch = whole.text("branch"),
                         .pr_number = whole.text("pr_number"),
                         .metrics = is_ours ? own_metrics(whole) : metrics_of_fastvideo(whole)};
  if (summary.status.empty()) {
    summary.status = status_names[whole.success ? status::pass : status::regression];
  }
  return summary;
}

}  // namespace perflane
