#include <algorithm>
#include <cmath>

#include "dashboard/compact.hpp"
#include "dashboard/page.hpp"
#include "record/record_json.hpp"
#include "report/results.hpp"
#include "soak/report.hpp"
#include "support/picture_note.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace perflane::dashboard {
namespace {

constexpr std::size_t log_bytes_shown = 2000;

/// The metrics that time the stages of a sample: those declared so, else FastVideo's three.
std::vector<std::string> stage_metrics(record const& run) {
  std::vector<std::string> declared;
  for (auto const& item : run.measured.readings) {
    if (item.spec.kind == metric_kind::stage_time && !run.is_fastvideo) {
      declared.push_back(item.spec.name);
    }
  }
  std::vector<std::string> fastvideos;
  for (auto const& spec : fastvideo_metrics()) {
    if (spec.kind == metric_kind::stage_time && run.measured.value(spec.name)) {
      fastvideos.push_back(spec.name);
    }
  }
  return declared.empty() ? fastvideos : declared;
}

/// The Curve of a fine-tuning run's training loss, with each mean at the first of its steps. Null
/// for any other run.
json loss_curve_of(record const& run) {
  auto const note = [&](char const* name) {
    auto const found = run.measured.notes.find(name);
    return found == run.measured.notes.end() ? "" : found->second;
  };
  auto const steps_per_point = parse_number(note("loss_curve_steps_per_point")).value_or(1.0);
  soak::column steps;
  soak::column losses;
  for (auto const& loss : split(note("loss_curve"), ' ')) {
    steps.emplace_back(1 + steps_per_point * static_cast<double>(steps.size()));
    losses.push_back(parse_number(loss));
  }
  return thinned_curve(steps, losses);
}

/// The facts of a run's panel, as pairs of a label and a text.
json labelled_facts(record const& run) {
  auto facts = json::array();
  auto const add = [&](std::string const& label, std::string const& text) {
    if (!text.empty()) {
      facts.push_back(json::array({label, text}));
    }
  };
  // Only a record with attempts can say why it has no check.
  add("Output check",
      run.measured.check || !run.attempts.empty() ? run.measured.check_detail() : "");
  add("Seeded by", run.seeded.value_or(promotion{}).operator_name);
  add("Accepted by", run.accepted.value_or(promotion{}).operator_name);
  bool const has_loss_curve = !loss_curve_of(run).is_null();
  for (auto const& [name, note] : run.measured.notes) {
    add(name, (has_loss_curve && name == "loss_curve") || is_picture(name, note) ? "" : note);
  }
  add("Unit", run.measured.machine_id);
  add("Driver", run.identity.driver());
  add("Hardware id", run.identity.cohort.hardware_profile_id);
  add("Software id", run.identity.cohort.software_profile_id);
  return facts;
}

json telemetry_detail(telemetry_summary const& telemetry) {
  auto curves = telemetry.series.value_or(sensor_series{});
  auto sensors = json::array();
  for (auto const which : {sensor::sm_clock, sensor::power, sensor::temperature,
                           sensor::utilization, sensor::memory_used}) {
    auto const& sensed = telemetry[which];
    sensors.push_back(
        {{"name", sensor_names[which]},
         {"statistic", sensor_statistic_names[sensed.statistic]},
         {"value", short_number(sensed.value)},
         {"min", short_number(sensed.min)},
         {"max", short_number(sensed.max)},
         {"reason", sensed.missing_reason},
         {"curve",
          curves.t_s.empty() ? json{} : thinned_curve(curves.t_s, curves.columns[which])}});
  }
  return {{"sensors", sensors},
          {"throttles", throttle_reason_names(telemetry)},
          {"timed_from_s", short_number(curves.timed_from_s)},
          {"timed_until_s", short_number(curves.timed_until_s)}};
}

json soak_metrics(soak_summary const& soaked) {
  auto const& values = soaked.columns.values;
  auto entries = json::array();
  for (auto const& [name, found] : soaked.metrics) {
    json const entry{
        {"name", name},
        {"unit", found.unit},
        {"curve",
         values.count(name) == 0 ? json{} : thinned_curve(soaked.columns.run, values.at(name))},
        {"median", short_number(found.median)},
        {"deviation_within", short_number(found.deviation_within)},
        {"deviation_between", short_number(found.deviation_between)},
        {"limit_could_hold", short_number(found.limit_could_hold)},
        {"gate_limit", short_number(found.gate_limit)}};
    entries.insert(name == soaked.first_metric ? entries.begin() : entries.end(), entry);
  }
  return entries;
}

json soak_sensors(soak::chart_columns const& columns) {
  auto entries = json::array();
  auto const add = [&](std::string const& name, soak::column const& values) {
    if (auto const curve = thinned_curve(columns.run, values); !curve.is_null()) {
      entries.push_back({{"name", name}, {"curve", curve}});
    }
  };
  add("temperature_c", columns.temperature_c);
  add("sm_clock_mhz", columns.sm_clock_mhz);
  add("power_w", columns.power_w);
  for (auto const which : {soak::gauge::device, soak::gauge::host, soak::gauge::system}) {
    add(std::string{soak::gauge_names[which]} + "_bytes", columns.memory_bytes[which]);
  }
  return entries;
}

json failed_run_numbers(soak::chart_columns const& columns) {
  auto numbers = json::array();
  for (std::size_t i = 0; columns.run.size() == columns.failed.size() && i < columns.run.size();
       ++i) {
    if (columns.failed[i] > 0.0 && columns.run[i]) {
      numbers.push_back(short_number(columns.run[i]));
    }
  }
  return numbers;
}

}  // namespace

std::string weights_of(record const& run) {
  return run.identity.weights.empty() ? run.identity.model_path() : run.identity.weights;
}

json detail_of(record const& run) {
  auto const decision =
      run.accepted.value_or(promotion{}).reason + run.seeded.value_or(promotion{}).reason;
  return {{"reason", decision.empty() ? run.verdict.reason : decision},
          {"accepted", run.accepted.has_value()},
          {"warnings", run.verdict.warnings},
          {"evidence", run.verdict.machine_evidence},
          {"weights", weights_of(run)},
          {"build_url", run.origin.build_url},
          {"stages", stage_metrics(run)},
          {"loss_curve", loss_curve_of(run)},
          {"facts", labelled_facts(run)},
          {"log", tail(run.measured.log, log_bytes_shown)}};
}

json curves_of(record const& run) {
  auto samples = json::array();
  for (auto const& item : run.measured.readings) {
    auto const& all = item.samples;
    auto const curve = thinned_curve({}, soak::column(all.begin(), all.end()));
    bool const has_deviation = item.value && all.size() > 1 &&
                               std::ranges::all_of(all, [](double x) { return std::isfinite(x); });
    if (!curve.is_null() && !run.is_fastvideo) {
      samples.push_back({{"metric", item.spec.name},
                         {"count", all.size()},
                         {"deviation", has_deviation ? short_number(deviation(all)) : json{}},
                         {"curve", curve}});
    }
  }
  auto const& telemetry = run.measured.telemetry;
  json curves{{"samples", samples},
              {"telemetry", as_json(telemetry).empty() ? json{} : telemetry_detail(*telemetry)}};
  for (auto const& [name, note] : run.measured.notes) {
    if (is_picture(name, note)) {
      curves["picture"] = note;
    }
  }
  return curves;
}

json soak_detail_of(record const& soaked) {
  auto const summary = soaked.soak.value_or(soak_summary{});
  auto findings = json::array();
  for (auto const& finding : summary.findings) {
    findings.push_back({{"fails", finding.fails}, {"text", finding.text}});
  }
  auto throttled = json::array();
  for (auto const& [reason, seconds] : summary.throttled_s) {
    if (seconds > 0 && summary.timed_s > 0.0) {
      throttled.push_back(
          {{"reason", reason}, {"share", short_number(seconds / *summary.timed_s)}});
    }
  }
  return {{"time", page_time(soaked.time)},
          {"weights", soaked.identity.weights},
          {"verdict", summary.verdict},
          {"ending", summary.ending},
          {"findings", findings},
          {"observations", soak::observations_in(summary)},
          {"throttled", throttled},
          {"metrics", soak_metrics(summary)},
          {"sensors", soak_sensors(summary.columns)},
          {"failed_at", failed_run_numbers(summary.columns)},
          {"runs", as_json(summary.runs)},
          {"failed_runs", as_json(summary.failed_runs)},
          {"duration_s", short_number(summary.duration_s)}};
}

}  // namespace perflane::dashboard
