#include <algorithm>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "report/results.hpp"
#include "report/table.hpp"
#include "runner/calibration.hpp"
#include "runner/lane_guard.hpp"
#include "runner/selection.hpp"

namespace perflane::cli {
namespace {

/// What `run` and `calibrate` share: the chosen benchmarks, and a runner on the right machine.
struct lane_run {
  explicit lane_run(options const& given)
      : lanes{load_lanes(configs_folder(given))},
        benchmarks{chosen_benchmarks(given, workers, lanes)},
        machine_runner{lanes, workers, store_folder(given), tell} {
    announce_lane(machine_runner.here(), lanes);
  }

  /// Whether it will run, if there is the memory when its turn comes.
  [[nodiscard]] bool is_due(benchmark const& item) const {
    return !skip_for_tier(item.config, chosen_tier()) &&
           !skip_for_machine(item, machine_runner.here());
  }

  /// Calls `work` on each benchmark, after a line of progress for those that are due.
  template <typename Work>
  void for_each(Work work) {
    auto const total =
        std::ranges::count_if(benchmarks, [&](benchmark const& item) { return is_due(item); });
    int started = 0;
    for (auto const& item : benchmarks) {
      if (is_due(item)) {
        tell(fmt::format("[{}/{}] {}", ++started, total, item.config.benchmark_id));
      }
      work(item);
    }
  }

  worker_catalog workers;
  lane_table lanes;
  std::vector<benchmark> benchmarks;
  runner machine_runner;
};

}  // namespace

exit_status run(options const& given) {
  bool const require_baseline = environment_requires_baseline() || given.require_baseline;
  lane_run lane{given};
  std::vector<outcome> outcomes;
  lane.for_each([&](benchmark const& item) { outcomes.push_back(lane.machine_runner.run(item)); });

  return guarded(outcomes,
                 report_outcomes(outcomes, summary_of(outcomes), given.as_json, require_baseline));
}

exit_status calibrate(options const& given) {
  auto const request = request_for(given, baseline_change::seed);

  lane_run lane{given};
  auto overall = exit_status::passed;
  std::vector<record> seeds;
  std::vector<outcome> outcomes;
  table rows;
  lane.for_each([&](benchmark const& item) {
    auto const done = perflane::calibrate(lane.machine_runner, item, given.runs, request);
    outcomes.push_back(done.last_run);
    if (done.status != exit_status::skipped) {
      overall = worse(overall, done.status);
      seeds.insert(seeds.end(), done.seeds.begin(), done.seeds.end());
      rows.add({item.config.benchmark_id, done.summary});
    } else if (lane.is_due(item)) {  // It will run on another day, and have no baseline then.
      rows.add({item.config.benchmark_id, "not seeded: " + done.summary});
    }
  });
  fmt::print(given.as_json ? stderr : stdout, "\n{}", rows.render());
  if (given.as_json) {
    print_records(seeds);
  }
  if (auto const problem = empty_lane(outcomes)) {
    throw std::runtime_error{*problem};
  }
  if (std::ranges::none_of(outcomes, [](outcome const& made) { return made.result.has_value(); })) {
    throw std::runtime_error{
        fmt::format("nothing was measured, so nothing is calibrated ({} skipped: {})",
                    outcomes.back().benchmark_id, outcomes.back().skip_reason)};
  }
  return overall;
}

}  // namespace perflane::cli
