// Prometheus's text format, for the newest record of each benchmark on each hardware. Samples carry
// no time, which node_exporter's textfile collector and the Pushgateway would refuse.

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <optional>

#include <fmt/format.h>

#include "formats/exported.hpp"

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

/// A label with a comma in front, so that it can follow others.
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

/// The lines of each gauge, by its name. All samples of one gauge must stand together.
using gauge_lines = std::map<std::string, std::string>;

/// Adds a sample of a gauge, unless its value is not available.
void add_sample(gauge_lines& page, gauge const& kind, std::string const& labels,
                std::optional<double> value) {
  if (!value) {
    return;
  }
  auto& lines = page[kind.name];
  if (lines.empty()) {
    lines =
        fmt::format("# HELP perflane_{0} {1}\n# TYPE perflane_{0} gauge\n", kind.name, kind.help);
  }
  lines += fmt::format("perflane_{}{{{}}} {}\n", kind.name, labels.substr(1), *value);
}

void expose_verdict(gauge_lines& page, record const& run, record_summary const& summary,
                    std::string const& labels) {
  add_sample(page, {"run_info", "What the newest run was of; always 1."},
             labels + prometheus_label("device", run.identity.device()) +
                 prometheus_label("weights", run.identity.weights) +
                 prometheus_label("commit", summary.commit) +
                 prometheus_label("source", summary.run_source),
             1);
  if (run.time != instant::min()) {
    add_sample(page, {"run_timestamp_seconds", "When the newest run was recorded."}, labels,
               std::chrono::duration<double>{run.time.time_since_epoch()}.count());
  }
  for (auto const name : status_names.all) {
    add_sample(page, {"status", "1 for the newest run's verdict, and 0 for the others."},
               labels + prometheus_label("status", name), name == summary.status_name ? 1 : 0);
  }
}

void expose_metric(gauge_lines& page, metric_summary const& item, std::string labels) {
  labels += prometheus_label("metric", item.spec.name) + prometheus_label("unit", item.spec.unit) +
            prometheus_label("better", better_names[item.spec.direction]);
  add_sample(page, {"value", "The median of a metric's samples."}, labels, item.value);
  add_sample(page, {"baseline", "The baseline that it was compared with."}, labels, item.baseline);
  add_sample(page, {"limit", "The limit that it broke, else the nearest."}, labels, item.limit);
  add_sample(page, {"share_of_peak_ratio", "A rate over the device's peak."}, labels,
             item.share_of_peak);
}

std::vector<exported_file> write_prometheus(export_job const& job) {
  std::vector<record> runs{job.verdicts.begin(), job.verdicts.end()};
  std::ranges::stable_sort(runs, {}, &record::time);
  newest_results<record const*> newest;
  for (auto const& run : runs) {
    newest.add(summarize(run), &run);
  }
  gauge_lines page;
  for (auto const* const run : newest.for_verdicts()) {
    auto const summary = summarize(*run);
    auto const labels = prometheus_label("benchmark", summary.benchmark_id) +
                        prometheus_label("lane", job.lanes->lane_of(summary)) +
                        prometheus_label("hardware", summary.hardware()) +
                        prometheus_label("engine", summary.engine);
    expose_verdict(page, *run, summary, labels);
    for (auto const& item : summary.metrics) {
      expose_metric(page, item, labels);
    }
    for (auto const& [kind, source, to_base_unit] : sensor_gauges) {
      if (auto const read = telemetry_of(*run)[source].value) {
        add_sample(page, kind, labels, *read * to_base_unit);
      }
    }
  }
  exported_file file;
  for (auto const& [name, lines] : page) {
    file.bytes += lines;
  }
  return {file};
}

}  // namespace

result_format prometheus_format() {
  return {.option = "--prometheus", .help = "Prometheus's text format", .write = write_prometheus};
}

}  // namespace perflane
