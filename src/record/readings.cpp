#include "record/readings.hpp"

#include <algorithm>
#include <cmath>

namespace perflane {
namespace {

/// NVML's power lags the load by up to this long.
constexpr double shortest_powered_sample_s = 1.0;

bool is_work_rate(metric_summary const& item) {
  return item.spec.direction == better::higher &&
         (seconds_per_unit(item.spec) || item.spec.unit.ends_with("OPS"));
}

std::optional<double> if_positive(std::optional<double> value) {
  return value > 0.0 ? value : std::nullopt;
}

sensor_reading sensed_in(record const& run, sensor which,
                         std::optional<double> sensor_summary::*statistic) {
  auto const telemetry = run.measured.telemetry.value_or(telemetry_summary{});
  if (auto const value = if_positive(telemetry[which].*statistic)) {
    return {.value = value};
  }
  for (auto const& reason : {telemetry[which].missing_reason, telemetry.missing_reason}) {
    if (!reason.empty()) {
      return {.missing_reason = reason};
    }
  }
  return {.missing_reason = "the record has no reading"};
}

}  // namespace

bool is_sound(record_summary const& run) {
  return !run.is_soak && (is_success(run.status) || run.status == status::regression ||
                          run.status == status::recipe_mismatch);
}

std::vector<metric_summary> speed_metrics(record_summary const& run) {
  bool const has_rate = std::ranges::any_of(run.metrics, is_work_rate);
  std::vector<metric_summary> chosen;
  std::ranges::copy_if(run.metrics, std::back_inserter(chosen), [&](auto const& item) {
    return item.value > 0 && (has_rate ? is_work_rate(item) : item.spec.unit == "s");
  });
  auto const is_ungated = [](metric_summary const& item) { return !item.spec.gated; };
  if (!std::ranges::all_of(chosen, is_ungated)) {
    std::erase_if(chosen, is_ungated);
  }
  return chosen;
}

bool only_repeats(record_summary const& newer, record_summary const& older) {
  constexpr double same_speed_share = 0.02;
  return newer.metrics.size() < older.metrics.size() && newer.cohort == older.cohort &&
         is_sound(newer) && is_sound(older) &&
         std::ranges::equal(speed_metrics(newer), speed_metrics(older),
                            [](metric_summary const& now, metric_summary const& then) {
                              return now.spec.name == then.spec.name &&
                                     std::abs(now.value / then.value - 1) <= same_speed_share;
                            });
}

std::optional<double> sample_time_s(record const& run) {
  auto const own = if_positive(run.measured.value("time_s"));
  return own ? own : if_positive(run.measured.value("latency"));
}

std::optional<double> power_behind(reading const& derived, measurement const& measured) {
  auto const& spec = derived.spec;
  bool const is_energy = !spec.energy_over.empty();
  auto const source = if_positive(measured.value(is_energy ? spec.energy_over : spec.per_watt_of));
  if (!needs_power(spec) || !source || !if_positive(derived.value)) {
    return std::nullopt;
  }
  return is_energy ? *derived.value / *source : joules_per_unit(spec) * *source / *derived.value;
}

sensor_reading working_power_w(record const& run) {
  if (run.identity.gpu_count() > 1) {
    return {.missing_reason = "only one of its GPUs was read"};
  }
  for (auto const& [name, value] : run.measured.values()) {
    if (auto const power = power_behind(*run.measured.find(name), run.measured)) {
      return {.value = power};
    }
  }
  auto power = sensed_in(run, sensor::power, &sensor_summary::value);
  if (power.value && sample_time_s(run).value_or(0) < shortest_powered_sample_s) {
    return {.missing_reason = "a sample took under a second, too short for the power sensor"};
  }
  return power;
}

sensor_reading peak_memory_bytes(record const& run) {
  static std::map<std::string, double> const bytes_in{
      {"B", 1}, {"MB", 1e6}, {"GB", 1e9}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
  for (auto const& item : run.measured.readings) {
    auto const& spec = item.spec;
    if (spec.kind == metric_kind::peak_memory && spec.scope == memory_scope::device &&
        item.value > 0.0 && bytes_in.contains(spec.unit)) {
      return {.value = *item.value * bytes_in.at(spec.unit)};
    }
  }
  return sensed_in(run, sensor::memory_used, &sensor_summary::max);
}

}  // namespace perflane
