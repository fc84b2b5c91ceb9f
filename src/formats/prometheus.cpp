#include "formats/prometheus.hpp"

#include <array>
#include <chrono>
#include <map>
#include <optional>

#include <fmt/format.h>

#include "formats/exported.hpp"
#include "record/readings.hpp"
#include "record/verdict.hpp"
#include "support/lookup.hpp"

namespace perflane {
namespace {

struct gauge {
  char const* name;
  char const* help;
};

struct sensor_gauge {
  perflane::gauge gauge;
  sensor source;
  double to_base_unit;
};

constexpr std::array<sensor_gauge, 5> sensor_gauges{
    {{{"gpu_utilization_ratio", "The GPU's utilisation while timed."}, sensor::utilization, 0.01},
     {{"gpu_sm_clock_hertz", "The SM clock while timed."}, sensor::sm_clock, 1e6},
     {{"gpu_power_watts", "The GPU's power while timed."}, sensor::power, 1},
     {{"gpu_temperature_celsius", "The GPU's temperature while timed."}, sensor::temperature, 1},
     {{"gpu_memory_used_bytes", "The GPU's memory in use while timed."}, sensor::memory_used, 1}}};

/// With a comma in front, to follow other labels.
std::string prometheus_label(std::string_view name, std::string_view value) {
  std::string escaped;
  for (char const letter : well_formed(value)) {
    if (letter == '\\' || letter == '"' || letter == '\n') {
      escaped += '\\';
    }
    escaped += letter == '\n' ? 'n' : letter;
  }
  return fmt::format(R"(,{}="{}")", name, escaped);
}

/// Gathers samples by gauge, since all of one gauge must stand together.
class exposition {
 public:
  /// A value that is not available has no sample.
  void add(gauge const& kind, std::string const& labels, std::optional<double> value) {
    if (!value) {
      return;
    }
    auto& lines = by_name_[kind.name];
    if (lines.empty()) {
      lines =
          fmt::format("# HELP perflane_{0} {1}\n# TYPE perflane_{0} gauge\n", kind.name, kind.help);
    }
    lines += fmt::format("perflane_{}{{{}}} {}\n", kind.name, labels.substr(1), *value);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (auto const& [name, lines] : by_name_) {
      all += lines;
    }
    return all;
  }

 private:
  std::map<std::string, std::string> by_name_;
};

void expose_verdict(exposition& page, record const& run, record_summary const& summary,
                    std::string const& labels) {
  page.add({"run_info", "What the newest run was of; always 1."},
           labels + prometheus_label("device", device_of(run)) +
               prometheus_label("weights", run.text("weights")) +
               prometheus_label("commit", summary.commit) +
               prometheus_label("source", summary.run_source),
           1);
  if (run.time != instant::min()) {
    page.add({"run_timestamp_seconds", "When the newest run was recorded."}, labels,
             std::chrono::duration<double>{run.time.time_since_epoch()}.count());
  }
  for (auto const name : status_names.all) {
    page.add({"status", "1 for the newest run's verdict, and 0 for the others."},
             labels + prometheus_label("status", name), name == summary.status ? 1 : 0);
  }
}

void expose_metric(exposition& page, metric_summary const& metric, std::string labels) {
  labels += prometheus_label("metric", metric.name) + prometheus_label("unit", metric.unit) +
            prometheus_label("better", direction_names[metric.better]);
  page.add({"value", "The median of a metric's samples."}, labels, metric.value);
  page.add({"baseline", "The baseline that it was compared with."}, labels, metric.baseline);
  page.add({"limit", "The limit that it broke, else the nearest."}, labels, metric.limit);
  page.add({"share_of_peak_ratio", "A rate over the device's peak."}, labels, metric.share_of_peak);
}

}  // namespace

std::string prometheus_text(std::span<record const> records, lane_table const& lanes) {
  exposition page;
  for (auto const& run : newest_verdicts(records)) {
    auto const summary = summarize(run);
    auto const labels = prometheus_label("benchmark", run.benchmark_id) +
                        prometheus_label("lane", lanes.lane_of(summary)) +
                        prometheus_label("hardware", summary.hardware()) +
                        prometheus_label("engine", summary.engine);
    expose_verdict(page, run, summary, labels);
    for (auto const& metric : summary.metrics) {
      expose_metric(page, metric, labels);
    }
    for (auto const& [kind, source, to_base_unit] : sensor_gauges) {
      if (auto const read =
              number_at(*run.document, {"telemetry", sensor_names[source], "value"})) {
        page.add(kind, labels, *read * to_base_unit);
      }
    }
  }
  return page.text();
}

}  // namespace perflane
