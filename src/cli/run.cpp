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
    if (auto const problem = wrong_lane(machine_runner.here(), lanes)) {
      throw std::runtime_error{*problem};
    }
    tell(lane_line(machine_runner.here(), lanes));
  }

  /// Calls `work` on each benchmark, after a line of progress for those that will not skip.
  template <typename Work>
  void for_each(Work work) {
    auto const will_run = [&](benchmark const& item) {
      return !skip_for_tier(item.config, chosen_tier()) &&
             !skip_for_machine(item, machine_runner.here());
    };
    auto const total = std::ranges::count_if(benchmarks, will_run);
    int started = 0;
    for (auto const& item : benchmarks) {
      if (will_run(item)) {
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

  auto overall = exit_status::passed;
  std::vector<record> records;
  for (auto const& made : outcomes) {
    overall = worse(overall, made.exit_status(require_baseline));
    if (made.result) {
      records.push_back(*made.result);
    }
  }
  fmt::print(given.as_json ? stderr : stdout, "\n{}", summary_of(outcomes));
  if (given.as_json) {
    print_records(records);
  }
  if (require_baseline &&
      std::ranges::count(outcomes, status::calibration_needed, &outcome::status) > 0) {
    tell("error: a baseline is required, by --require-baseline or PERFLANE_REQUIRE_BASELINE");
  }
  if (auto const problem = empty_lane(outcomes)) {
    tell("error: " + *problem);
    return exit_status::gate_failed;
  }
  return overall;
}

exit_status calibrate(options const& given) {
  auto const request = request_for(given, baseline_change::seed);
  if (detect_provenance().run_source == "pr") {
    throw input_error{"a pull request never moves a baseline; calibrate on main or locally"};
  }
  lane_run lane{given};
  auto overall = exit_status::passed;
  std::vector<record> seeds;
  std::optional<table> rows;
  std::string last_skip;
  lane.for_each([&](benchmark const& item) {
    auto const done = perflane::calibrate(lane.machine_runner, item, given.runs, request);
    if (done.status == exit_status::skipped) {
      last_skip = fmt::format("{} skipped: {}", item.config.benchmark_id, done.summary);
      return;
    }
    overall = worse(overall, done.status);
    seeds.insert(seeds.end(), done.seeds.begin(), done.seeds.end());
    (rows ? *rows : rows.emplace()).add({item.config.benchmark_id, done.summary});
  });
  if (!rows) {
    throw std::runtime_error{
        fmt::format("nothing was measured, so nothing is calibrated ({})", last_skip)};
  }
  fmt::print(given.as_json ? stderr : stdout, "\n{}", rows->render());
  if (given.as_json) {
    print_records(seeds);
  }
  return overall;
}

}  // namespace perflane::cli
