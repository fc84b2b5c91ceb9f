#include "report/work_figures.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "record/readings.hpp"
#include "record/verdict.hpp"
#include "support/lookup.hpp"

namespace perflane {
namespace {

constexpr double seconds_per_hour = 3600;

/// What a rate counts: "frames" for "frames/s". A time counts runs.
std::string work_unit_of(metric_summary const& metric) {
  static std::map<std::string, std::string> const irregular{
      {"s", "runs"}, {"TFLOPS", "TFLOP"}, {"TOPS", "TOP"}, {"IOPS", "IO"}};
  auto const found = irregular.find(metric.unit);
  return found != irregular.end() ? found->second : metric.unit.substr(0, metric.unit.rfind("/s"));
}

std::optional<double> bandwidth_share(record const& run, record_summary const& summary,
                                      metric_summary const& shown) {
  std::optional<double> highest;
  for (auto const& metric : summary.metrics) {
    if (kind_of(run, metric.name) == metric_class::memory_bandwidth) {
      if (metric.name == shown.name) {
        return metric.share_of_peak;
      }
      highest = std::max(highest, metric.share_of_peak);
    }
  }
  return highest;
}

json cautions_about(record const& run, record_summary const& summary) {
  auto notes = json::array();
  if (summary.status == status_names[status::regression]) {
    notes.push_back("this run was a regression");
  }
  if (summary.is_pull_request()) {
    notes.push_back("this run was of a pull request");
  }
  // An importer says what is wrong with a figure in a note of the same name.
  for (auto const& metric : speed_metrics(summary)) {
    if (auto const fault = text_at(*run.document, {"notes", metric.name}); !fault.empty()) {
      notes.push_back(fmt::format("{}: {}", metric.name, fault));
    }
  }
  for (auto const& evidence : value_at(*run.document, {"machine_evidence"})) {
    if (evidence.is_string()) {
      notes.push_back(evidence);
    }
  }
  return notes;
}

}  // namespace

json work_figures(record const& run) {
  auto const summary = summarize(run);
  auto const power = working_power_w(run);
  auto const memory = peak_memory_bytes(run);
  auto const memory_gb = memory.value ? std::optional{*memory.value / 1e9} : std::nullopt;

  auto metrics = json::object();
  for (auto const& metric : speed_metrics(summary)) {
    double const rate = metric.unit == "s" ? 1 / metric.value : metric.value;
    double const per_hour = rate * seconds_per_hour;
    metrics[metric.name] = {
        {"value", metric.value},
        {"unit", metric.unit},
        {"work_unit", work_unit_of(metric)},
        {"rate", rate},
        {"per_hour", per_hour},
        {"per_watt_hour", power.value ? json(per_hour / *power.value) : json{}},
        {"per_gb", memory_gb ? json(rate / *memory_gb) : json{}},
        {"share_of_peak", or_null(metric.share_of_peak)},
        {"share_of_peak_bandwidth", or_null(bandwidth_share(run, summary, metric))}};
  }
  return {{"benchmark_id", run.benchmark_id},
          {"workload_id", run.cohort.workload_id},
          {"variant_id", run.cohort.variant_id},
          {"benchmark_version", run.cohort.benchmark_version},
          {"recipe_fingerprint", run.cohort.recipe_fingerprint},
          {"engine", summary.engine},
          {"weights", run.text("weights")},
          {"device", device_of(run)},
          {"hardware_profile_id", run.cohort.hardware_profile_id},
          {"timestamp", run.text("timestamp")},
          {"commit", summary.commit},
          {"power_w", or_null(power.value)},
          {"power_reason", or_null(power.missing_reason)},
          {"memory_gb", or_null(memory_gb)},
          {"memory_reason", or_null(memory.missing_reason)},
          {"notes", cautions_about(run, summary)},
          {"metrics", metrics}};
}

}  // namespace perflane
