// Samples carry no time, which node_exporter's textfile collector and the Pushgateway would refuse.
// The alert rules and the dashboard in monitoring/ read these gauges.

#include "formats/prometheus.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "formats/exported.hpp"

namespace perflane {
namespace {

/// A run that its lane has not repeated for this long is of a benchmark or a machine that has gone.
constexpr std::chrono::days longest_time_between_runs{8};

struct gauge {
  std::string name;
  char const* help;
};

struct sensor_gauge {
  char const* name;
  char const* help;
  sensor source;
  double to_base_unit;
};

constexpr std::array<sensor_gauge, 5> sensor_gauges{
    {{"gpu_utilization_ratio", "The GPU's utilisation while timed.", sensor::utilization, 0.01},
     {"gpu_sm_clock_hertz", "The SM clock while timed.", sensor::sm_clock, 1e6},
     {"gpu_power_watts", "The GPU's power while timed.", sensor::power, 1},
     {"gpu_temperature_celsius", "The GPU's temperature while timed.", sensor::temperature, 1},
     {"gpu_memory_used_bytes", "The GPU's memory in use while timed.", sensor::memory_used, 1}}};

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

double unix_seconds(instant time) {
  return std::chrono::duration<double>{time.time_since_epoch()}.count();
}

std::string labels_of(record_summary const& run, lane_table const& lanes) {
  return prometheus_label("benchmark", run.benchmark_id) +
         prometheus_label("lane", lanes.lane_of(run)) +
         prometheus_label("hardware", run.hardware()) + prometheus_label("engine", run.engine);
}

std::string labels_of(metric const& spec) {
  return prometheus_label("metric", spec.name) + prometheus_label("unit", spec.unit) +
         prometheus_label("better", better_names[spec.direction]);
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
               unix_seconds(run.time));
  }
  for (auto const name : status_names.all) {
    add_sample(page, {"status", "1 for the newest run's verdict, and 0 for the others."},
               labels + prometheus_label("status", name), name == summary.status_name ? 1 : 0);
  }
}

void expose_metric(gauge_lines& page, metric_summary const& item, std::string labels) {
  labels += labels_of(item.spec);
  add_sample(page, {"value", "The median of a metric's samples."}, labels, item.value);
  add_sample(page, {"baseline", "The baseline that it was compared with."}, labels, item.baseline);
  add_sample(page, {"limit", "The limit that it broke, else the nearest."}, labels, item.limit);
  add_sample(page, {"share_of_peak_ratio", "A rate over the device's peak."}, labels,
             item.share_of_peak);
}

void expose_sensors(gauge_lines& page, record const& run, std::string const& labels,
                    std::string const& prefix) {
  for (auto const& [name, help, source, to_base_unit] : sensor_gauges) {
    if (auto const read = telemetry_of(run)[source].value) {
      add_sample(page, {prefix + name, help}, labels, *read * to_base_unit);
    }
  }
}

/// Says which of the runs make up their lanes' states, and when each lane last reported.
void expose_lanes(gauge_lines& page, std::span<record const* const> runs, lane_table const& lanes) {
  std::set<std::string> scheduled;
  for (auto const* const run : runs) {
    if (run->origin.is_scheduled_main()) {
      scheduled.insert(lanes.lane_of(summarize(*run)));
    }
  }
  auto const speaks_for_lane = [&](record_summary const& run) {
    return standing_of(run) >=
           (scheduled.contains(lanes.lane_of(run)) ? standing::main : standing::other);
  };
  std::map<std::string, instant> last_report;
  for (auto const* const run : runs) {
    if (auto const summary = summarize(*run); speaks_for_lane(summary)) {
      auto& last = last_report[lanes.lane_of(summary)];
      last = std::max(last, run->time);
    }
  }
  for (auto const* const run : runs) {
    auto const summary = summarize(*run);
    bool const counts =
        speaks_for_lane(summary) && !run->waiver && !run->soak &&
        run->time >= last_report.at(lanes.lane_of(summary)) - longest_time_between_runs;
    add_sample(page,
               {"run_is_lane_state", "1 if the run's verdict is part of its lane's state, else 0."},
               labels_of(summary, lanes), counts ? 1 : 0);
  }
  for (auto const& [lane, time] : last_report) {
    add_sample(page, {"lane_timestamp_seconds", "When the lane last reported."},
               prometheus_label("lane", lane), unix_seconds(time));
  }
}

bool is_running(record const& run) { return run.soak && run.soak->ending == soak_is_running; }

void expose_soak(gauge_lines& page, record const& run, std::string const& labels) {
  auto const& soaked = run.soak.value();
  add_sample(page, {"soak_running", "1 until the newest soak has a record, then 0."}, labels,
             is_running(run) ? 1 : 0);
  add_sample(page, {"soak_timestamp_seconds", "When the soak's latest run ended."}, labels,
             unix_seconds(std::max(run.time, instant{})));
  add_sample(page, {"soak_runs", "The soak's runs."}, labels, soaked.runs);
  add_sample(page, {"soak_failed_runs", "Those of its runs that failed."}, labels,
             soaked.failed_runs);
  if (!is_running(run)) {
    bool const is_unstable = std::ranges::any_of(soaked.findings, &soak::finding::fails);
    add_sample(page, {"soak_unstable", "1 if the soak ended UNSTABLE and was not muted, else 0."},
               labels, is_unstable && !run.waiver ? 1 : 0);
    return;
  }
  for (auto const& item : run.measured.readings) {
    add_sample(page, {"soak_value", "A metric in the latest run of a soak that is running."},
               labels + labels_of(item.spec), item.value);
  }
  expose_sensors(page, run, labels, "soak_");
}

std::vector<exported_file> write_prometheus(export_job const& job) {
  return {{.bytes = prometheus_text(job.verdicts, *job.lanes)}};
}

}  // namespace

std::string prometheus_text(std::span<record const> records, lane_table const& lanes) {
  std::vector<record const*> oldest_first(records.size());
  std::ranges::transform(records, oldest_first.begin(), [](record const& run) { return &run; });
  std::ranges::stable_sort(oldest_first, {}, &record::time);
  monitored_results<record const*> ended;
  monitored_results<record const*> all;
  for (auto const* const run : oldest_first) {
    auto const summary = summarize(*run);
    all.add(summary, run);
    if (!is_running(*run)) {
      ended.add(summary, run);
    }
  }
  gauge_lines page;
  for (auto const* const run : ended.verdicts()) {
    auto const summary = summarize(*run);
    auto const labels = labels_of(summary, lanes);
    expose_verdict(page, *run, summary, labels);
    for (auto const& item : summary.metrics) {
      expose_metric(page, item, labels);
    }
    expose_sensors(page, *run, labels, "");
  }
  expose_lanes(page, ended.verdicts(), lanes);
  for (auto const* const run : all.soaks()) {
    expose_soak(page, *run, labels_of(summarize(*run), lanes));
  }
  std::string text;
  for (auto const& [name, lines] : page) {
    text += lines;
  }
  return text;
}

result_format prometheus_format() {
  return {.option = "--prometheus",
          .help = "Prometheus's text format",
          .is_monitored = true,
          .write = write_prometheus};
}

}  // namespace perflane
