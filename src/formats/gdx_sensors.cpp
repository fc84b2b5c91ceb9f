#include "formats/gdx_sensors.hpp"

#include <chrono>
#include <cmath>
#include <optional>
#include <vector>

#include <nlohmann/json.hpp>

#include "formats/csv.hpp"
#include "formats/exported.hpp"
#include "record/readings.hpp"
#include "support/lookup.hpp"
#include "support/statistics.hpp"

namespace perflane {
namespace {

class recorded_sensors {
 public:
  explicit recorded_sensors(record const& run) : document_{run.document} {}

  [[nodiscard]] std::size_t points() const {
    auto const& times = series("t_s");
    return times.is_array() ? times.size() : 0;
  }

  [[nodiscard]] std::optional<double> at(std::string_view column, std::size_t point) const {
    auto const& values = series(column);
    return values.is_array() && point < values.size() ? number_at(values[point], {}) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> at(sensor which, std::size_t point) const {
    return at(sensor_names[which], point);
  }

  /// Nothing where the record does not say when its samples were timed.
  [[nodiscard]] std::optional<bool> is_timed(std::size_t point) const {
    auto const from_s = number_at(series("timed_from_s"), {});
    auto const time_s = at("t_s", point);
    return from_s
               ? std::optional{from_s <= time_s && time_s <= number_at(series("timed_until_s"), {})}
               : std::nullopt;
  }

  [[nodiscard]] std::optional<double> summary(sensor which, std::string_view statistic) const {
    return number_at(*document_, {"telemetry", sensor_names[which], statistic});
  }

  /// Our summary holds a median, so it serves only where the series has no timed point.
  [[nodiscard]] std::optional<double> timed_mean(sensor which) const {
    std::vector<double> values;
    for (std::size_t point = 0; point < points(); ++point) {
      if (auto const value = at(which, point); value && is_timed(point) == true) {
        values.push_back(*value);
      }
    }
    return values.empty() ? summary(which, "value") : mean(values);
  }

  [[nodiscard]] static json in_mebibytes(std::optional<double> bytes) {
    return bytes ? json(std::ldexp(*bytes, -20)) : json{};
  }

  /// A record keeps it in whole GiB.
  [[nodiscard]] std::optional<double> total_bytes() const {
    auto const gibibytes = number_at(first_gpu_in(*document_), {"memory_gb"});
    return gibibytes > 0.0 ? std::optional{std::ldexp(*gibibytes, 30)} : std::nullopt;
  }

  [[nodiscard]] json percent_of_memory(std::optional<double> bytes) const {
    auto const total = total_bytes();
    return bytes && total ? json(100 * *bytes / *total) : json{};
  }

 private:
  [[nodiscard]] json const& series(std::string_view key) const {
    return value_at(*document_, {"telemetry", "series", key});
  }

  shared_json document_;
};

}  // namespace

json gdx_sensor_columns(record const& run) {
  recorded_sensors const sensors{run};
  auto const peak_bytes = peak_memory_bytes(run).value;
  auto const energy_j = sensors.summary(sensor::energy, "value");
  return {{"gpu_util_mean", or_null(sensors.timed_mean(sensor::utilization))},
          {"gpu_util_max", or_null(sensors.summary(sensor::utilization, "max"))},
          {"memory_used_mb_peak", recorded_sensors::in_mebibytes(peak_bytes)},
          {"memory_percent_peak", sensors.percent_of_memory(peak_bytes)},
          {"memory_total_mb", recorded_sensors::in_mebibytes(sensors.total_bytes())},
          {"temperature_c_mean", or_null(sensors.timed_mean(sensor::temperature))},
          {"temperature_c_max", or_null(sensors.summary(sensor::temperature, "max"))},
          {"power_draw_w_mean", or_null(sensors.timed_mean(sensor::power))},
          {"power_draw_w_max", or_null(sensors.summary(sensor::power, "max"))},
          {"energy_consumed_wh", energy_j ? json(*energy_j / 3600) : json{}}};
}

std::string gdx_series_csv(record const& run) {
  recorded_sensors const sensors{run};
  // The series counts from the worker's start, and the record is stamped just after its end.
  std::chrono::duration<double> const end = run.time.time_since_epoch();
  double const start_s = run.time == instant::min()
                             ? NAN
                             : end.count() - sensors.at("t_s", sensors.points() - 1).value_or(0);

  auto rows = json::array();
  for (std::size_t point = 0; point < sensors.points(); ++point) {
    auto const read = [&](sensor which) { return or_null(sensors.at(which, point)); };
    auto const used_bytes = sensors.at(sensor::memory_used, point);
    auto const is_timed = sensors.is_timed(point);
    rows.push_back({{"timestamp", start_s + sensors.at("t_s", point).value_or(NAN)},
                    {"gpu_utilization", read(sensor::utilization)},
                    {"memory_used_mb", recorded_sensors::in_mebibytes(used_bytes)},
                    {"memory_total_mb", recorded_sensors::in_mebibytes(sensors.total_bytes())},
                    {"memory_percent", sensors.percent_of_memory(used_bytes)},
                    {"temperature_c", read(sensor::temperature)},
                    {"power_draw_w", read(sensor::power)},
                    {"power_limit_w", read(sensor::power_limit)},
                    {"sm_clock_mhz", read(sensor::sm_clock)},
                    {"mem_clock_mhz", read(sensor::memory_clock)},
                    {"timed", is_timed ? json(*is_timed) : json{}}});
  }
  std::vector<std::string> const columns{"timestamp",      "gpu_utilization", "memory_utilization",
                                         "memory_used_mb", "memory_total_mb", "memory_percent",
                                         "temperature_c",  "power_draw_w",    "power_limit_w",
                                         "sm_clock_mhz",   "mem_clock_mhz",   "timed"};
  return csv_text(columns, rows);
}

}  // namespace perflane
