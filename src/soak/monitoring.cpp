#include "soak/monitoring.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "formats/prometheus.hpp"
#include "soak/journal.hpp"
#include "store/current.hpp"
#include "support/atomic_file.hpp"
#include "support/clock.hpp"
#include "support/interruption.hpp"

namespace perflane::soak {
namespace {

constexpr double least_seconds_between_refreshes = 1.0;
/// The share of a soak's time that refreshing may take.
constexpr double most_time_for_refreshes = 0.02;

record record_of_latest(soak_start const& start, std::span<run const> runs) {
  auto const& latest = runs.back();
  auto result = start.unmeasured;
  result.time += std::chrono::round<instant::duration>(std::chrono::duration<double>{latest.t_s});
  for (auto& item : result.measured.readings) {
    item.value = metric_reader(item.spec)(latest);
  }
  result.measured.telemetry =
      telemetry_summary{.sensors = {{sensor::temperature, {latest.temperature_c}},
                                    {sensor::sm_clock, {latest.sm_clock_mhz}},
                                    {sensor::power, {latest.power_w}}}};
  auto made = compose_record(result, {});
  auto const good = static_cast<std::size_t>(std::ranges::count_if(runs, &run::is_good));
  made.soak = soak_summary{
      .ending = soak_is_running, .runs = runs.size(), .failed_runs = runs.size() - good};
  return made;
}

}  // namespace

std::vector<record> monitored_records(store const& records,
                                      std::function<bool(record_summary const&)> const& is_chosen) {
  // The journals come first: a soak that ends meanwhile is then in both places, and not in neither.
  std::vector<record> found;
  for (auto const& [start, runs, broken_lines] : journal::read_all(records.folder())) {
    if (auto latest = record_of_latest(start.value(), runs); is_chosen(summarize(latest))) {
      found.push_back(std::move(latest));
    }
  }
  monitored_results<record_summary> picked;
  for_each_unretired(records, [&](record_summary const& listed) {
    if (is_chosen(listed)) {
      picked.add(listed, listed);
    }
  });
  for (auto const& list : {picked.verdicts(), picked.soaks()}) {
    std::ranges::move(load_each(records, list), std::back_inserter(found));
  }
  return found;
}

prometheus_file::prometheus_file(fs::path path, runner const& machine_runner, notifier notify)
    : path_{machine_runner.origin().is_pull_request() ? "" : std::move(path)},
      runner_{&machine_runner},
      notify_{std::move(notify)} {}

void prometheus_file::refresh() {
  if (path_.empty()) {
    return;
  }
  auto const start_s = monotonic_s();
  try {
    // write_output() would write through a link in place, and wait for a pipe's reader.
    auto const file = fs::weakly_canonical(fs::absolute(path_));
    if (fs::exists(file) && !fs::is_regular_file(file)) {
      throw std::runtime_error{"it is no regular file"};
    }
    auto const records = monitored_records(runner_->records(), [](auto const&) { return true; });
    atomic_file{file, prometheus_text(records, runner_->lanes())}.replace(file);
  } catch (std::runtime_error const& error) {
    if (!std::exchange(has_failed_, true)) {
      notify_(fmt::format("warning: {} was not refreshed, which changes no verdict: {}",
                          path_.string(), error.what()));
    }
  }
  due_s_ = start_s + std::max(least_seconds_between_refreshes,
                              (monotonic_s() - start_s) / most_time_for_refreshes);
}

void prometheus_file::refresh_if_due() {
  // After a signal, the records come first.
  if (monotonic_s() >= due_s_ && !was_interrupted()) {
    refresh();
  }
}

}  // namespace perflane::soak
