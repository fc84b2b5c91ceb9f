#include "soak/run.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "support/canonical_json.hpp"
#include "support/json_text.hpp"
#include "gate/heat.hpp"
#include "gate/machine_evidence.hpp"
#include "gate/machine_test.hpp"
#include "support/lookup.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace perflane::soak {
namespace {

constexpr std::size_t samples_kept = 8;
constexpr std::size_t log_bytes_kept = 2048;

std::string failure_in(measurement const& measured, policy const& limits) {
  if (measured.is_broken()) {
    return measured.fault();
  }
  if (measured.telemetry) {
    if (auto lack = lack_of_sensors(*measured.telemetry)) {
      return std::move(*lack);
    }
  }
  auto const missing = std::ranges::find_if(measured.readings, [&](reading const& metric) {
    return !metric.value && limits.rule_for(metric.spec).gated;
  });
  return missing != measured.readings.end()
             ? fmt::format("{} is missing: {}", missing->spec.name, missing->missing_reason)
             : "";
}

void keep_sensors(json const& telemetry, policy const& limits, run& kept) {
  for (auto const& [name, value] : run_sensors) {
    kept.*value = number_at(telemetry, {name, "value"});
  }
  kept.timed_s = number_at(telemetry, {"span_s"});
  kept.throttled_s = number_at(telemetry, {"throttled_s", "value"});
  kept.power_capped_s = number_at(telemetry, {"throttled_s", "power_capped_s"});
  auto const counter = [&](char const* name) {
    auto const first = number_at(telemetry, {name, "min"});
    auto const last = number_at(telemetry, {name, "max"});
    return first && last ? std::vector{*first, *last} : std::vector<double>{};
  };
  kept.ecc_corrected = counter("ecc_corrected_errors");
  kept.ecc_uncorrected = counter("ecc_uncorrected_errors");
  // A worker that died at once leaves only an idle GPU's clock.
  auto const min_clock_mhz = kept.is_good() ? limits.min_clock_mhz : std::nullopt;
  kept.machine_evidence = fmt::format(
      "{}", fmt::join(machine_evidence(telemetry, {}, min_clock_mhz, std::nullopt), ", and "));
  if (kept.machine_evidence.empty()) {
    kept.heat_warning = heat_warning(telemetry).value_or("");
  }
}

void keep_memory(json const& telemetry, run& kept) {
  for (auto const which : all_gauges) {
    auto const& listed = value_at(telemetry, {"worker_memory", gauge_names[which]});
    if (listed.is_array() && std::find(listed.begin(), listed.end(), 0) == listed.end()) {
      listed.get_to(kept.memory.at(static_cast<std::size_t>(which)));
    }
  }
}

void keep_metric(reading const& metric, bool is_gated, run& kept) {
  auto& entry = kept.metrics[metric.spec.name];
  entry = {.value = *metric.value, .share_of_peak = metric.share_of_peak};
  kept.samples = std::max(kept.samples, metric.samples.size());
  if (is_gated && metric.samples.size() > 1) {
    entry.deviation = deviation(metric.samples);
    auto const last =
        std::span{metric.samples}.last(std::min(samples_kept, metric.samples.size() - 1));
    entry.last_samples.assign(last.begin(), last.end());
  }
}

void keep_output(measurement const& measured, run& kept) {
  kept.check = measured.check ? measured.check->detail : "";
  kept.notes = measured.notes;
  std::string plans;
  for (auto const& [name, note] : measured.notes) {
    if (name == "output_digest") {
      kept.digest = note;
    } else if (name.ends_with("plan")) {
      plans += note + '\n';
    }
  }
  kept.plan = sha256_hex(plans).substr(0, 12);
}

/// The one list of a line's fields, for writing and for reading.
template <typename Run, typename Visit>
void for_each_field(Run& kept, Visit visit) {
  visit("t_s", kept.t_s);
  visit("failure", kept.failure);
  visit("output_was_wrong", kept.output_was_wrong);
  visit("log", kept.log);
  visit("samples", kept.samples);
  visit("memory", kept.memory);
  visit("digest", kept.digest);
  visit("plan", kept.plan);
  visit("check", kept.check);
  visit("notes", kept.notes);
  for (auto const& [name, value] : run_sensors) {
    visit(name, kept.*value);
  }
  visit("timed_s", kept.timed_s);
  visit("throttled_s", kept.throttled_s);
  visit("power_capped_s", kept.power_capped_s);
  visit("ecc_corrected", kept.ecc_corrected);
  visit("ecc_uncorrected", kept.ecc_uncorrected);
  visit("machine_evidence", kept.machine_evidence);
  visit("heat_warning", kept.heat_warning);
}

template <typename Field>
constexpr bool is_optional_number =
    std::is_same_v<std::remove_cvref_t<Field>, std::optional<double>>;

}  // namespace

run run_of(measurement const& measured, policy const& limits, double t_s) {
  run kept{.t_s = t_s,
           .failure = failure_in(measured, limits),
           .output_was_wrong = measured.output_is_wrong(),
           .log = tail(measured.log, log_bytes_kept)};
  if (measured.telemetry) {
    keep_sensors(*measured.telemetry, limits, kept);
  }
  if (!kept.is_good()) {
    return kept;
  }
  for (auto const& metric : measured.readings) {
    if (metric.value) {
      keep_metric(metric, limits.rule_for(metric.spec).gated, kept);
    }
  }
  if (measured.telemetry) {
    keep_memory(*measured.telemetry, kept);
  }
  keep_output(measured, kept);
  return kept;
}

std::string to_line(run const& kept) {
  json line{{"metrics", json::object()}};
  for (auto const& [name, metric] : kept.metrics) {
    line["metrics"][name] = {{"value", metric.value},
                             {"deviation", or_null(metric.deviation)},
                             {"share_of_peak", or_null(metric.share_of_peak)},
                             {"last_samples", metric.last_samples}};
  }
  for_each_field(kept, [&](char const* key, auto const& field) {
    if constexpr (is_optional_number<decltype(field)>) {
      line[key] = or_null(field);
    } else {
      line[key] = field;
    }
  });
  return json_line(line);
}

run parse_run(std::string const& line) {
  auto const fields = json::parse(line);
  run kept;
  for (auto const& metric : fields.at("metrics").items()) {
    kept.metrics[metric.key()] = {.value = metric.value().at("value"),
                                  .deviation = number_at(metric.value(), {"deviation"}),
                                  .share_of_peak = number_at(metric.value(), {"share_of_peak"}),
                                  .last_samples = metric.value().at("last_samples")};
  }
  for_each_field(kept, [&](char const* key, auto& field) {
    if constexpr (is_optional_number<decltype(field)>) {
      field = number_at(fields, {key});
    } else {
      fields.at(key).get_to(field);
    }
  });
  return kept;
}

}  // namespace perflane::soak
