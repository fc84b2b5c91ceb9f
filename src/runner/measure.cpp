#include "runner/measure.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/gbench.hpp"
#include "support/json_text.hpp"
#include "runner/gpu_watch.hpp"
#include "runner/plain_case.hpp"
#include "support/clock.hpp"
#include "support/process.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"
#include "telemetry/summary.hpp"

namespace perflane {
namespace {

/// A workload with this note is one of the tests in gate/machine_test.hpp.
constexpr char const* machine_test_note = "machine_test";

struct worker_run {
  process_result process;
  std::string results;  // Google Benchmark's JSON
};

/// What a worker says about its run, beside the measurement.
struct worker_facts {
  std::optional<time_span> timed;
  json canary = json::object();
  json memory;
};

worker_run run_worker(benchmark const& item, attempt kind) {
  auto asked = worker_request(item.config);
  asked["soak"] = kind == attempt::soak;
  memory_file const request{to_text(asked)};
  memory_file const results;
  // Each flag is given because BENCHMARK_* variables in the user's shell set the defaults.
  auto process =
      item.workload.plain_case_folder
          ? run_plain_case(item, results.path())
          : run_process({item.workload.worker.string(), "--request=" + request.path(),
                         "--benchmark_out=" + results.path(), "--benchmark_out_format=json",
                         "--benchmark_filter=all", "--benchmark_list_tests=false",
                         "--benchmark_min_warmup_time=0", "--benchmark_color=false"},
                        std::chrono::duration<double>{item.config.timeout_s});
  return {std::move(process), results.contents()};
}

std::string failure_of(process_result const& process) {
  auto const lines = split(process.errors, '\n');
  bool const gave_cause = !lines.empty() && lines.back().starts_with("error: ");
  return fmt::format("the worker {}{}", process.failure,
                     gave_cause ? ": " + without_secrets(lines.back()).substr(7, 500) : "");
}

reading read_metric(metric_spec const& spec, gbench_case const& result,
                    std::span<snapshot const> timed) {
  auto const& source = spec.energy_over.empty() ? spec.per_watt_of : spec.energy_over;
  auto const found = result.samples.find(spec.needs_power() ? source : spec.name);
  auto made =
      make_reading(spec, found == result.samples.end() ? std::vector<double>{} : found->second);
  if (!spec.needs_power() || !made.value) {
    return made;
  }
  auto const power = mean_power(timed);
  if (!power.value) {
    return {.spec = spec, .missing_reason = power.missing_reason};
  }
  if (!spec.energy_over.empty()) {
    return make_reading(spec, {*made.value * *power.value});
  }
  double const joules = spec.unit.ends_with("/Wh") ? 3600.0 : 1.0;
  return make_reading(spec, {*made.value / *power.value * joules});
}

reading read_sensor_metric(metric_spec const& spec, sensor which, std::span<snapshot const> timed) {
  auto values = sensor_values(timed, which);
  return values.empty()
             ? reading{.spec = spec, .missing_reason = timed.back()[which].missing_reason}
             : make_reading(spec, std::move(values));
}

/// Fills in what the worker answered.
worker_facts read_answer(worker_run const& run, gpu_watch const& watch,
                         workload_description const& workload, measurement& measured) {
  auto const document = parse_json(run.results, "its results", json_source::generated);
  auto const result = read_gbench({document, "its results"}).front();
  auto const label = parse_json(result.label, "its label", json_source::generated);
  measured.check = {label.at("check").at("passed"), label.at("check").at("detail")};
  label.at("notes").get_to(measured.notes);

  worker_facts facts{.timed = time_span{label.at("timed_from_s"), label.at("timed_until_s")},
                     .canary = label.value("canary", json::object()),
                     .memory = label.value("memory", json{})};
  auto const timed = watch.timed_part(facts.timed);
  bool const tests_machine = measured.notes.contains(machine_test_note) && !timed.empty();
  for (auto const& spec : workload.metrics) {
    if (!measured.check->passed) {
      measured.readings.push_back({.spec = spec, .missing_reason = "the output was wrong"});
    } else if (auto const which = sensor_names.parse(spec.name); which && tests_machine) {
      measured.readings.push_back(read_sensor_metric(spec, *which, timed));
    } else {
      measured.readings.push_back(read_metric(spec, result, timed));
    }
  }
  return facts;
}

/// What a machine test's checks need beside the sensors; null for any other benchmark.
json machine_test_facts(measurement const& measured, benchmark const& item, machine const& here) {
  auto const kind = measured.notes.find(machine_test_note);
  if (kind == measured.notes.end() || item.config.gpus == 0) {
    return nullptr;
  }
  return {{"kind", kind->second},
          {"memory_bytes", here.gpus.front().memory_bytes},
          {"integrated", here.gpus.front().integrated},
          {"workload_bytes", item.workload.memory.device_bytes}};
}

json worker_telemetry(gpu_watch const& watch, worker_facts const& facts, json const& test) {
  auto telemetry = watch.telemetry(facts.timed);
  if (!test.is_null()) {
    telemetry["test"] = test;
  }
  for (auto const& kind : facts.canary.items()) {
    auto const& times = kind.value();
    telemetry["canary_" + kind.key() + "_s"] = {
        {"value", times.front()}, {"after", times.size() > 1 ? times.back() : json{}}};
  }
  if (!facts.memory.is_null()) {
    telemetry["worker_memory"] = facts.memory;
  }
  return telemetry;
}

}  // namespace

measurement measure(benchmark const& item, machine const& here, lane_table const& lanes,
                    nvml const& library, attempt kind) {
  if (item.config.gpus > 0 && !here.gpu_problem.empty()) {
    return {.failure = here.gpu_problem};
  }
  auto const start_s = monotonic_s();
  gpu_watch watch{item.config.gpus > 0, here, library, kind};
  auto const run = run_worker(item, kind);
  watch.finish();
  measurement measured{.wall_s = monotonic_s() - start_s};

  worker_facts facts;
  try {
    if (item.workload.plain_case_folder) {
      read_plain_case(item, run.results, measured);
    } else {
      facts = read_answer(run, watch, item.workload, measured);
    }
  } catch (std::exception const& error) {
    measured.failure = fmt::format("the worker gave no usable answer: {}", error.what());
  }
  if (!run.process.failure.empty()) {
    measured.failure = failure_of(run.process);
  }
  if (!measured.failure.empty()) {
    measured.log = run.process.log();
  }
  measured.telemetry = std::make_shared<json const>(
      worker_telemetry(watch, facts, machine_test_facts(measured, item, here)));
  add_shares_of_peak(measured, here.device_name(), lanes);
  return measured;
}

void add_shares_of_peak(measurement& measured, std::string const& device, lane_table const& lanes) {
  for (auto& metric : measured.readings) {
    auto const peak = lanes.peak(device, metric.spec.peak);
    if (metric.value && peak > 0.0) {
      metric.share_of_peak = *metric.value * metric.spec.peak_load / *peak;
    }
  }
}

}  // namespace perflane
