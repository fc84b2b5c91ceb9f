#include "record/readings.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include <nlohmann/json.hpp>

#include "record/verdict.hpp"
#include "support/lookup.hpp"

namespace perflane {
namespace {

/// NVML's power lags the load by up to this long.
constexpr double shortest_powered_sample_s = 1.0;

bool is_work_rate(metric_summary const& metric) {
  return metric.better == direction::higher &&
         (metric.unit.ends_with("/s") || metric.unit.ends_with("OPS"));
}

std::optional<double> positive_value(record const& run, std::string const& metric) {
  auto const found = run.values.find(metric);
  return found != run.values.end() && found->second > 0 ? std::optional{found->second}
                                                        : std::nullopt;
}

std::string unit_of(record const& run, std::string const& metric) {
  return text_at(*run.document, {"metrics", metric, "unit"});
}

/// Of the first metric in this unit.
std::optional<double> value_in(record const& run, std::string const& unit) {
  auto const found = std::ranges::find_if(
      run.values, [&](auto const& metric) { return unit_of(run, metric.first) == unit; });
  return found == run.values.end() ? std::nullopt : positive_value(run, found->first);
}

/// The power from which the runner derived a rate per watt, or an energy.
std::optional<double> power_behind_metrics(record const& run) {
  constexpr std::string_view suffix = "_per_watt";
  auto const time_s = sample_time_s(run);
  for (auto const& [name, value] : run.values) {
    if (value > 0 && name.ends_with(suffix)) {
      if (auto const rate = positive_value(run, name.substr(0, name.size() - suffix.size()))) {
        return *rate / value;
      }
    }
    auto const unit = unit_of(run, name);
    if (value > 0 && time_s && unit == "J") {
      return value / *time_s;
    }
    if (value > 0 && unit.ends_with("/Wh")) {
      if (auto const rate = value_in(run, unit.substr(0, unit.rfind('/')) + "/s")) {
        return 3600 * *rate / value;
      }
    }
  }
  return std::nullopt;
}

sensor_reading sensed_in(record const& run, sensor which, std::string_view statistic) {
  auto const& telemetry = value_at(*run.document, {"telemetry"});
  if (auto const value = number_at(telemetry, {sensor_names[which], statistic}); value > 0.0) {
    return {.value = value};
  }
  for (auto reason :
       {text_at(telemetry, {sensor_names[which], "reason"}), text_at(telemetry, {"reason"})}) {
    if (!reason.empty()) {
      return {.missing_reason = std::move(reason)};
    }
  }
  return {.missing_reason = "the record has no reading"};
}

}  // namespace

bool is_sound(record_summary const& run) {
  auto const verdict = run.verdict();
  return !run.is_soak && (is_success(verdict) || verdict == status::regression ||
                          verdict == status::recipe_mismatch);
}

std::vector<metric_summary> speed_metrics(record_summary const& run) {
  bool const has_rate = std::ranges::any_of(run.metrics, is_work_rate);
  std::vector<metric_summary> chosen;
  std::ranges::copy_if(run.metrics, std::back_inserter(chosen), [&](auto const& metric) {
    return metric.value > 0 && (has_rate ? is_work_rate(metric) : metric.unit == "s");
  });
  if (std::ranges::any_of(chosen, &metric_summary::gated)) {
    std::erase_if(chosen, [](auto const& metric) { return !metric.gated; });
  }
  return chosen;
}

std::optional<metric_class> kind_of(record const& run, std::string const& metric) {
  return metric_class_names.parse(text_at(*run.document, {"metrics", metric, "kind"}));
}

std::optional<double> sample_time_s(record const& run) {
  auto const own = positive_value(run, "time_s");
  return own ? own : positive_value(run, "latency");
}

std::string device_of(record const& run) {
  auto const gpu_type = run.text("gpu_type");
  for (auto const& part : {text_at(*run.document, {"hardware_profile", "storage", "drive"}),
                           text_at(*run.document, {"hardware_profile", "cpu", "model"}),
                           text_at(*run.document, {"environment_metadata", "cpu_model"})}) {
    if (gpu_type == "cpu" && !part.empty()) {
      return part;
    }
  }
  return gpu_type.empty() ? "unknown" : gpu_type;
}

sensor_reading working_power_w(record const& run) {
  if (number_at(*run.document, {"hardware_profile", "gpu_count"}) > 1.0) {
    return {.missing_reason = "only one of its GPUs was read"};
  }
  if (auto const power = power_behind_metrics(run)) {
    return {.value = power};
  }
  auto power = sensed_in(run, sensor::power, "value");
  if (power.value && sample_time_s(run).value_or(0) < shortest_powered_sample_s) {
    return {.missing_reason = "a sample took under a second, too short for the power sensor"};
  }
  return power;
}

sensor_reading peak_memory_bytes(record const& run) {
  static std::map<std::string, double> const bytes_in{
      {"B", 1}, {"MB", 1e6}, {"GB", 1e9}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
  for (auto const& metric : summarize(run).metrics) {
    bool const is_peak =
        metric.name == "memory" || kind_of(run, metric.name) == metric_class::peak_memory;
    if (is_peak && metric.value > 0 && bytes_in.contains(metric.unit) &&
        metric.name.find("host") == std::string::npos) {
      return {.value = metric.value * bytes_in.at(metric.unit)};
    }
  }
  return sensed_in(run, sensor::memory_used, "max");
}

}  // namespace perflane
