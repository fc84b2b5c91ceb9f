#include "record/compose.hpp"

#include <nlohmann/json.hpp>

#include "support/lookup.hpp"
#include "support/secrets.hpp"
#include "support/statistics.hpp"

namespace perflane {
namespace {

/// FastVideo's `baseline_status`, which says how far the comparison got.
char const* baseline_status(verdict const& judged) {
  switch (judged.status) {
    case status::recipe_mismatch:
      return "recipe_mismatch";
    case status::wrong_output:
    case status::infra_error:
      return "infra_error";
    default:
      return judged.baseline_timestamps.empty() ? "initialized_new_cohort" : "compared";
  }
}

json metric_entry(reading const& metric) {
  json entry{{"value", or_null(metric.value)},
             {"unit", metric.spec.unit},
             {"better", direction_names[metric.spec.better]},
             {"kind", metric_class_names[metric.spec.kind]},
             {"gated", metric.spec.gated}};
  if (!metric.value) {
    entry["reason"] = without_secrets(metric.missing_reason);
  } else if (metric.samples.size() > 1) {
    entry["deviation"] = deviation(metric.samples);
  }
  if (metric.share_of_peak) {
    entry["share_of_peak"] = *metric.share_of_peak;
  } else if (metric.value && !metric.spec.peak.empty()) {
    entry["share_of_peak"] = nullptr;
    entry["share_of_peak_reason"] =
        "lanes.json has no " + metric.spec.peak + " peak for this device";
  }
  entry["samples"] = metric.samples;
  return entry;
}

/// A lone attempt's samples and telemetry stand at the top of the record already. Only the
/// top has a time series, which keeps records small.
json attempt_entry(measurement const& attempt, bool is_alone, bool went_wrong) {
  json entry{{"wall_s", attempt.wall_s > 0 ? json(attempt.wall_s) : json{}},
             {"failure", attempt.failure},
             {"values", json::object()},
             {"log", went_wrong || !attempt.failure.empty() ? attempt.log : ""}};
  for (auto const& metric : attempt.readings) {
    entry["values"][metric.spec.name] = or_null(metric.value);
    if (!is_alone) {
      entry["samples"][metric.spec.name] = metric.samples;
    }
  }
  if (!is_alone && attempt.telemetry) {
    entry["telemetry"] = *attempt.telemetry;
    if (entry["telemetry"].is_object()) {
      entry["telemetry"].erase("series");
    }
  }
  return entry;
}

void add_measurement(json& document, measurement const& measured,
                     std::span<measurement const> attempts, bool went_wrong) {
  auto metrics = json::object();
  auto values = json::object();
  for (auto const& metric : measured.readings) {
    metrics[metric.spec.name] = metric_entry(metric);
    values[metric.spec.name] = or_null(metric.value);
  }
  for (auto const* const name : fastvideo_metrics) {
    document[name] = values.value(name, json{});
  }
  if (!values.contains("latency")) {
    document["latency"] =
        values.value("time_s", json{});  // So FastVideo's charts show any workload.
  }
  document["metrics"] = metrics;
  document["output_check"] =
      measured.check ? json{{"passed", measured.check->passed}, {"detail", measured.check->detail}}
                     : json{{"passed", nullptr},
                            {"detail", measured.failure.empty() ? "the result came without one"
                                                                : "the worker gave no answer"}};
  document["notes"] = measured.notes;
  document["telemetry"] = measured.telemetry ? *measured.telemetry : json{};
  for (auto const& attempt : attempts) {
    document["attempts"].push_back(attempt_entry(attempt, attempts.size() == 1, went_wrong));
  }
}

void add_comparisons(json& document, verdict const& judged) {
  auto comparisons = json::array();
  for (auto const& item : judged.comparisons) {
    comparisons.push_back({{"metric", item.metric},
                           {"rule", item.rule},
                           {"value", item.value},
                           {"baseline", or_null(item.baseline)},
                           {"limit", item.limit},
                           {"passed", item.passed},
                           {"loss", or_null(item.loss)}});
    if (item.loss_interval) {
      comparisons.back()["loss_interval"] = {item.loss_interval->low, item.loss_interval->high};
    }
  }
  auto rules = json::object();
  for (auto const& [metric, rule] : judged.rules) {
    rules[metric] = {{"threshold_percent", rule.threshold_percent},
                     {"warn_percent", rule.warn_percent},
                     {"threshold_absolute", rule.threshold_absolute},
                     {"gated", rule.gated}};
  }
  document["comparisons"] = comparisons;
  document["detectable_slowdown"] = or_null(judged.detectable_slowdown);
  document["machine_evidence"] = judged.machine_evidence;
  document["regression_thresholds"] = rules;
  document["baseline_timestamps"] = judged.baseline_timestamps;
  if (!judged.previous_software_profile_id.empty()) {
    document["previous_software_profile_id"] = judged.previous_software_profile_id;
  }
}

}  // namespace

record compose_record(json const& identity, provenance const& origin, measurement const& measured,
                      verdict const& judged, instant time, std::span<measurement const> attempts) {
  bool const has_cohort = cohort_in(identity).is_complete();
  json document{
      {"perflane_schema", perflane_schema},
      {"result_schema_version", 2},
      {"model_id", identity.at("model_id")},
      {"timestamp", format_timestamp(time)},
      {"comparison_status", status_names[judged.status]},
      {"comparison_status_reason", judged.reason},
      {"warnings", judged.warnings},
      {"success", is_success(judged.status)},
      {"baseline_status",
       has_cohort ? baseline_status(judged)
                  : (is_success(judged.status) ? "skipped_missing_identity" : "invalid_identity")},
      {"baseline_eligible", judged.status == status::pass && origin.is_scheduled_main() &&
                                has_cohort && judged.machine_evidence.empty()}};
  add_measurement(document, measured, attempts.empty() ? std::span{&measured, 1} : attempts,
                  judged.status == status::infra_error || judged.status == status::wrong_output);
  add_comparisons(document, judged);
  for (auto const* const worded_by_a_program :
       {"comparison_status_reason", "warnings", "output_check", "notes", "attempts"}) {
    mask_secrets_in(document[worded_by_a_program]);
  }
  document.update(to_json(origin));
  document.update(identity);
  if (!has_cohort && is_success(judged.status)) {
    document.erase("result_schema_version");  // As FastVideo marks its schema 1.
  }
  return parse_record(std::move(document), "the new record");
}

}  // namespace perflane
