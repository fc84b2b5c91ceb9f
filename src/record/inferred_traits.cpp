// Other tools' results, and our records that have no `benchmark_kind`, do not say what a metric
// means. It is inferred here, once, from the names that those writers used.

#include <algorithm>

#include "record/readings.hpp"
#include "record/record.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// The name of the rate or time from which the runner may have derived an efficiency.
void name_source(metric& spec, measurement const& measured) {
  constexpr std::string_view suffix = "_per_watt";
  if (spec.name.ends_with(suffix)) {
    spec.per_watt_of = spec.name.substr(0, spec.name.size() - suffix.size());
  } else if (spec.unit == "J") {
    spec.energy_over = measured.value("time_s") ? "time_s" : "latency";
  } else if (spec.unit.ends_with("/Wh")) {
    auto const rate_unit = spec.unit.substr(0, spec.unit.rfind('/')) + "/s";
    auto const rate = std::ranges::find_if(
        measured.readings, [&](reading const& other) { return other.spec.unit == rate_unit; });
    spec.per_watt_of = rate == measured.readings.end() ? "" : rate->spec.name;
  }
}

/// A workload may report an energy of its own, such as a CPU's. The runner did not derive that one,
/// and the power that it implies is far from what the GPU's sensor read.
bool agrees_with_sensor(std::optional<double> power_w, measurement const& measured) {
  auto const sensed = measured.telemetry ? (*measured.telemetry)[sensor::power] : sensor_summary{};
  return !sensed.value || (power_w >= sensed.min.value_or(*sensed.value) / 2 &&
                           power_w <= sensed.max.value_or(*sensed.value) * 2);
}

/// The GDX suite's rows give means and a peak of memory. Its clocks are from a time series.
void name_statistics(telemetry_summary& telemetry) {
  for (auto& [which, sensed] : telemetry.sensors) {
    if (which == sensor::memory_used) {
      sensed.statistic = sensor_statistic::peak;
    } else if (which == sensor::utilization || which == sensor::power ||
               which == sensor::temperature) {
      sensed.statistic = sensor_statistic::mean;
    }
  }
}

}  // namespace

void infer_traits(record& undeclared) {
  if (auto& telemetry = undeclared.measured.telemetry;
      telemetry && telemetry->source == "gdx-suite") {
    name_statistics(*telemetry);
  }
  auto& subject = undeclared.identity;
  if (subject.traits_are_declared) {
    return;
  }
  if (subject.family == "storage") {
    subject.kind = benchmark_kind::storage;
  } else if (subject.family == "telemetry") {
    subject.kind = benchmark_kind::machine_test;
  }
  auto& measured = undeclared.measured;
  for (auto& item : measured.readings) {
    if (item.spec.kind == metric_kind::peak_memory &&
        std::ranges::count(split(item.spec.name, '_'), "host") > 0) {
      item.spec.scope = memory_scope::host;
    } else if (item.value && item.samples.size() <= 1) {
      // The runner derives one value for a whole run. A metric with none stays the workload's own,
      // so that its absence fails a gate.
      auto derived = item;
      name_source(derived.spec, measured);
      if (agrees_with_sensor(power_behind(derived, measured), measured)) {
        item = derived;
      }
    }
  }
}

}  // namespace perflane
