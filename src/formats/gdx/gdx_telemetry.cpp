// The GDX suite's sensor columns, read and written.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include <fmt/format.h>

#include "formats/exported.hpp"
#include "formats/foreign_result.hpp"
#include "formats/gdx/gdx.hpp"
#include "record/readings.hpp"
#include "support/json_mapper.hpp"
#include "support/statistics.hpp"

namespace perflane {
namespace {

constexpr double bytes_per_mebibyte = 1 << 20;

struct gdx_sensor {
  sensor which;
  char const* sample_column;
  char const* mean_column;  // Of the results, as is the next; empty where they have none.
  char const* max_column;
  double most;
  double scale = 1.0;
};

constexpr std::array<gdx_sensor, 7> gdx_sensors{
    {{sensor::utilization, "gpu_utilization", "gpu_util_mean", "gpu_util_max", 100},
     {sensor::sm_clock, "sm_clock_mhz", "", "", 1e5},
     {sensor::memory_clock, "mem_clock_mhz", "", "", 1e5},
     {sensor::power, "power_draw_w", "power_draw_w_mean", "power_draw_w_max", 2e4},
     {sensor::temperature, "temperature_c", "temperature_c_mean", "temperature_c_max", 200},
     {sensor::memory_used, "memory_used_mb", "memory_used_mb_peak", "memory_used_mb_peak", 1e8,
      bytes_per_mebibyte},
     {sensor::power_limit, "power_limit_w", "", "", 2e4}}};

/// Reads one sensor's cell. A GPU can really be 0% busy, but when the suite's monitor fails it
/// writes 0 for the temperature too.
sensor_reading gdx_reading(csv_table const& table, std::size_t row, gdx_sensor const& source,
                           std::string_view column, std::string_view temperature_column) {
  auto const written = gdx_figure(table, row, column, source.most);
  bool const is_idle = source.which == sensor::utilization && written == 0.0 &&
                       table.number(row, temperature_column) != 0.0;
  return is_idle ? sensor_reading{.value = written} : foreign_figure(written, source.scale);
}

/// The rows of a telemetry file in order of time, which is in Unix seconds.
std::vector<snapshot> gdx_snapshots(csv_table const& samples) {
  std::vector<snapshot> series;
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    auto const time = samples.time(row, "timestamp");
    if (!time) {
      samples.fail(row, "timestamp", "so the sample has no time; fill it in or remove the row");
    }
    auto& moment = series.emplace_back();
    moment.time_s = std::chrono::duration<double>{time->time_since_epoch()}.count();
    for (auto const& source : gdx_sensors) {
      moment[source.which] =
          gdx_reading(samples, row, source, source.sample_column, "temperature_c");
    }
  }
  std::ranges::stable_sort(series, {}, &snapshot::time_s);
  return series;
}

std::optional<double> sensed_at(sensor_series const& series, sensor which, std::size_t point) {
  auto const column = series.columns.find(which);
  return column != series.columns.end() && point < column->second.size() ? column->second[point]
                                                                         : std::nullopt;
}

/// Whether a point lies in the timed span; nothing where the record does not give that span.
std::optional<bool> is_timed_point(sensor_series const& series, std::size_t point) {
  auto const time_s = series.t_s.at(point);
  return series.timed_from_s
             ? std::optional{series.timed_from_s <= time_s && time_s <= series.timed_until_s}
             : std::nullopt;
}

/// A sensor's mean over the timed points. Its summary is a median, so that serves only without any.
json timed_mean(telemetry_summary const& telemetry, sensor which) {
  auto const series = telemetry.series.value_or(sensor_series{});
  std::vector<double> values;
  for (std::size_t point = 0; point < series.t_s.size(); ++point) {
    if (auto const value = sensed_at(series, which, point);
        value && is_timed_point(series, point) == true) {
      values.push_back(*value);
    }
  }
  return or_null(values.empty() ? telemetry[which].value : mean(values));
}

/// An amount of the GPU's memory as the suite's three cells.
struct gdx_memory {
  json used_mib;
  json total_mib;
  json percent;
};

gdx_memory gdx_memory_cells(record const& run, std::optional<double> used_bytes) {
  auto const total_mib = 1024 * first_gpu_of(run.identity)["memory_gb"].as_number().value_or(0);
  return {used_bytes ? json(*used_bytes / bytes_per_mebibyte) : json{},
          total_mib > 0 ? json(total_mib) : json{},
          used_bytes && total_mib > 0 ? json(100 * *used_bytes / (total_mib * bytes_per_mebibyte))
                                      : json{}};
}

}  // namespace

std::optional<double> gdx_figure(csv_table const& table, std::size_t row, std::string_view column,
                                 double most) {
  auto const figure = table.number(row, column);
  if (figure && *figure < 0) {
    table.fail(row, column, "which is negative; mend it, or leave the cell empty");
  }
  if (figure > most) {
    table.fail(row, column,
               fmt::format("which is over {:g}; if a spreadsheet took the decimal points for "
                           "thousands marks, import the original file",
                           most));
  }
  return figure;
}

telemetry_summary gdx_telemetry(csv_table const& table, std::size_t row) {
  telemetry_summary telemetry{.source = gdx_engine};
  for (auto const& source : gdx_sensors) {
    if (*source.mean_column == '\0') {
      continue;
    }
    auto const read = [&](char const* column) {
      return gdx_reading(table, row, source, column, "temperature_c_mean");
    };
    auto& entry = telemetry.sensors[source.which] = summary_of(read(source.mean_column));
    entry.max = read(source.max_column).value;
  }
  telemetry.sensors[sensor::energy] =
      summary_of(foreign_figure(gdx_figure(table, row, "energy_consumed_wh"), 3600));
  return telemetry;
}

void add_gdx_series(std::vector<run_result>& results, csv_table const& samples) {
  auto const series = gdx_snapshots(samples);
  if (series.empty()) {
    return;  // A header alone, as `export` writes for a run without telemetry.
  }
  // A row is stamped just after its last sample, but in local time, which is some quarter hours
  // off.
  auto const gap_s = [&](run_result const& result) {
    std::chrono::duration<double> const stamped = result.time.time_since_epoch();
    return std::abs(std::remainder(stamped.count() - series.back().time_s, 900));
  };
  auto const nearest = std::min_element(
      results.rbegin(), results.rend(),
      [&](auto const& one, auto const& other) { return gap_s(one) < gap_s(other); });
  if (results.size() > 1 && gap_s(*nearest) > 5) {
    throw input_error{samples.name() + ": its last sample is not at the end of any row's run"};
  }

  auto const summary = summarize(series, series);
  auto& telemetry = *nearest->measured.telemetry;
  for (auto const& source : gdx_sensors) {
    telemetry.sensors.emplace(source.which, summary[source.which]);  // The row's own figure stays.
  }
  telemetry.snapshots = summary.snapshots;
  telemetry.span_s = summary.span_s;
  time_span const whole{series.front().time_s, series.back().time_s};
  telemetry.series = series_of(series, whole.from_s, whole);
}

json gdx_sensor_columns(record const& run) {
  auto const& telemetry = telemetry_of(run);
  auto const peak = gdx_memory_cells(run, peak_memory_bytes(run).value);
  auto const energy_j = telemetry[sensor::energy].value;
  return {{"gpu_util_mean", timed_mean(telemetry, sensor::utilization)},
          {"gpu_util_max", or_null(telemetry[sensor::utilization].max)},
          {"memory_used_mb_peak", peak.used_mib},
          {"memory_percent_peak", peak.percent},
          {"memory_total_mb", peak.total_mib},
          {"temperature_c_mean", timed_mean(telemetry, sensor::temperature)},
          {"temperature_c_max", or_null(telemetry[sensor::temperature].max)},
          {"power_draw_w_mean", timed_mean(telemetry, sensor::power)},
          {"power_draw_w_max", or_null(telemetry[sensor::power].max)},
          {"energy_consumed_wh", energy_j ? json(*energy_j / 3600) : json{}}};
}

std::string gdx_series_csv(record const& run) {
  auto const series = telemetry_of(run).series.value_or(sensor_series{});
  // The series counts from the worker's start, and the record is stamped just after its end.
  std::chrono::duration<double> const end = run.time.time_since_epoch();
  double const start_s = run.time == instant::min() || series.t_s.empty()
                             ? NAN
                             : end.count() - series.t_s.back().value_or(0);
  auto rows = json::array();
  for (std::size_t point = 0; point < series.t_s.size(); ++point) {
    auto const memory = gdx_memory_cells(run, sensed_at(series, sensor::memory_used, point));
    json row{{"timestamp", start_s + series.t_s[point].value_or(NAN)},
             {"memory_used_mb", memory.used_mib},
             {"memory_total_mb", memory.total_mib},
             {"memory_percent", memory.percent},
             {"timed", as_json(is_timed_point(series, point))}};
    for (auto const& source : gdx_sensors) {
      row.emplace(source.sample_column, or_null(sensed_at(series, source.which, point)));
    }
    rows.push_back(std::move(row));
  }
  std::vector<std::string> const columns{"timestamp",      "gpu_utilization", "memory_utilization",
                                         "memory_used_mb", "memory_total_mb", "memory_percent",
                                         "temperature_c",  "power_draw_w",    "power_limit_w",
                                         "sm_clock_mhz",   "mem_clock_mhz",   "timed"};
  return csv_text(columns, rows);
}

}  // namespace perflane
