#include "runner/programs/command/measure_command.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "runner/programs/command/program_run.hpp"
#include "runner/gpu_watch.hpp"
#include "runner/result_set.hpp"

namespace perflane {
namespace {

constexpr int wall_time_warmups = 1;
constexpr int wall_time_samples = 5;

/// The value that each start gave is one sample.
measurement pooled(std::span<measurement const> starts) {
  auto const broken = std::ranges::find_if(starts, &measurement::is_broken);
  if (broken != starts.end() || starts.size() == 1) {
    return broken == starts.end() ? starts.front() : *broken;
  }
  auto made = starts.back();
  for (std::size_t i = 0; i < made.readings.size(); ++i) {
    std::vector<double> values;
    for (auto const& start : starts) {
      if (auto const& metric = start.readings[i]; metric.value) {
        values.push_back(*metric.value);
      } else {
        made.readings[i] = metric;
      }
    }
    if (values.size() == starts.size()) {
      made.readings[i] = make_reading(made.readings[i].spec, values);
    }
  }
  return made;
}

std::vector<saved_result> sampled(benchmark const& item, saved_result const& plain, int samples) {
  auto results = run_program(item, plain);
  std::vector<std::vector<measurement>> starts;
  starts.reserve(results.size());
  for (auto const& result : results) {
    starts.push_back({result.measured});
  }
  for (int i = 1; i < samples && !gave_nothing(results); ++i) {
    auto const later = aligned_with(results, run_program(item, plain));
    for (std::size_t k = 0; k < later.size(); ++k) {
      starts[k].push_back(later[k]);
    }
    if (std::ranges::all_of(later, &measurement::is_broken)) {
      break;
    }
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    results[k].measured = pooled(starts[k]);
  }
  return results;
}

}  // namespace

std::vector<saved_result> measure_command(benchmark const& item, saved_result const& plain,
                                          machine const& here, nvml const& library, attempt kind) {
  if (item.config.gpus > 0 && !here.gpu_problem.empty()) {
    auto failed = plain;
    failed.measured.failure = here.gpu_problem;
    return {failed};
  }
  // A program that reports its own timings has warmed up and repeated by itself.
  bool const is_timed_here = !item.workload.metrics.empty();
  auto const warmups = item.config.warmups.value_or(is_timed_here ? wall_time_warmups : 0);
  auto const samples = item.config.samples.value_or(is_timed_here ? wall_time_samples : 1);

  gpu_watch watch{item.config.gpus > 0, here, library, kind};
  auto const start_s = monotonic_s();
  std::vector<saved_result> results;
  for (int i = 0; i < warmups && !gave_nothing(results); ++i) {
    results = run_program(item, plain);
  }
  std::optional<time_span> timed;
  if (!gave_nothing(results)) {
    auto const from_s = monotonic_s();
    results = sampled(item, plain, samples);
    timed = time_span{from_s, monotonic_s()};
  }
  auto const wall_s = monotonic_s() - start_s;
  watch.finish();

  auto const telemetry = std::make_shared<json const>(watch.telemetry(timed));
  for (auto& result : results) {
    result.measured.telemetry = telemetry;
    result.measured.wall_s = wall_s;
  }
  return results;
}

}  // namespace perflane
