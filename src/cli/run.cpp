#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "ab/head_build.hpp"
#include "ab/referee.hpp"
#include "cli/common.hpp"
#include "cli/terminal.hpp"
#include "report/reference_figures.hpp"
#include "report/results.hpp"
#include "report/table.hpp"
#include "runner/selection.hpp"
#include "soak/report.hpp"
#include "soak/soak_loop.hpp"
#include "support/interruption.hpp"

namespace perflane::cli {
namespace {

/// What the verbs that measure a lane need: the chosen benchmarks, and a runner on the right
/// machine.
struct lane_run {
  explicit lane_run(options const& given)
      : lanes{load_lanes(configs_folder(given))},
        loaded{load_suite(configs_folder(given), workers, lanes)},
        benchmarks{matching_pattern(given, sound_benchmarks(loaded))},
        machine_runner{lanes, workers, store_folder(given), tell} {
    announce_lane(machine_runner.here(), lanes);
    tell_warnings(loaded, machine_runner.here());
  }

  /// Whether a benchmark will run, if there is the memory when its turn comes.
  [[nodiscard]] bool is_due(benchmark const& item) const {
    return !outcome_so_far(item, machine_runner.here(), chosen_tier()).skip;
  }

  [[nodiscard]] std::size_t longest_due_id() const {
    std::size_t longest = 0;
    for (auto const& item : benchmarks) {
      longest = std::max(longest, is_due(item) ? item.config.benchmark_id.size() : 0);
    }
    return longest;
  }

  /// Calls `work` on each group of benchmarks, after a line of progress for those that are due.
  template <typename Work>
  void for_each(Work work) {
    auto const due = [&](benchmark const& item) { return is_due(item); };
    progress shown{static_cast<std::size_t>(std::ranges::count_if(benchmarks, due))};
    for (auto const& group : process_groups(benchmarks, group_key)) {
      if (was_interrupted()) {  // Only a soak outlives a signal, to wind up.
        return;
      }
      if (auto const first = std::ranges::find_if(group, due); first != group.end()) {
        shown.start(first->config.benchmark_id, std::ranges::count_if(group, due));
      }
      work(group);
    }
  }

  worker_catalog workers;
  lane_table lanes;
  suite loaded;
  std::vector<benchmark> benchmarks;
  runner machine_runner;
};

/// With a `shared_file`, the figures are written there before the verdict is printed.
exit_status run(options const& given, fs::path const& shared_file = {}) {
  std::ignore = requires_baseline(given);  // A bad value stops the run before it starts.
  update_head(tell);
  lane_run lane{given};
  if (!shared_file.empty()) {
    lane.machine_runner.sample_fully();
  }
  referee pairs{lane.machine_runner, configs_folder(given), tell};
  auto const wanted = pairs.planned();
  std::vector<outcome> outcomes;
  lane.for_each([&](std::span<benchmark const> group) {
    for (auto& made : soak::run_as_configured(lane.machine_runner, group, tell)) {
      std::ranges::move(made, std::back_inserter(outcomes));
    }
  });

  print_summary(given, outcomes,
                soak::reports_of(outcomes) + summary_of(outcomes, audience_of(given, venue::run)));
  if (!shared_file.empty()) {
    auto const& here = lane.machine_runner.here();
    write_output(shared_file, shared_run_text(here, lane.lanes.lane_of(here), outcomes));
    tell(fmt::format("Wrote {}, which names no host, user, path or serial number.",
                     shared_file.string()));
  }
  auto const errors = with_missing_baselines(given, outcomes, errors_of(wanted, outcomes));
  if (was_interrupted() && errors.empty()) {
    return print_verdict(given, outcomes, {"the run was interrupted"},
                         worse(worst_of(outcomes, false), exit_status::machine_unfit));
  }
  return give_verdict(given, outcomes, errors);
}

exit_status share(options given, fs::path const& file) {
  if (file.empty() || fs::exists(file) || !fs::is_directory(fs::absolute(file).parent_path())) {
    throw input_error{
        fmt::format("cannot make \"{}\"; name a new file, in a folder that exists", file.string())};
  }
  given.configs = named_or_shipped_configs(given);
  return run(given, file);
}

void declare_lane_verbs(command_line& line) {
  auto& running =
      line.add_verb("run", "Measure, judge and record", "run '^gemm-rested-(fp16|bf16)$'",
                    [](options const& given) { return run(given); });
  line.add_pattern(running);
  line.add_require_baseline(running);
  add_base_options(running);

  auto const runs = std::make_shared<std::optional<int>>();
  auto& calibrating = line.add_verb(
      "calibrate", "Measure in fresh processes and, if they agree, seed the baseline",
      "calibrate memory --reason 'new runner'", [runs](options const& given) {
        return calibrate_lane(given, {request_for(given, baseline_change::seed), *runs});
      });
  line.add_pattern(calibrating);
  add_runs(calibrating, *runs);
  line.add_reason(calibrating);

  auto const file = std::make_shared<std::string>();
  auto& sharing = line.add_verb(
      "share", "Run the lane, and write its figures to a file that anybody may see",
      "share gb10.jsonl", [file](options const& given) { return share(given, *file); });
  sharing.add_option("FILE", *file, "The file to write")->required();
  line.add_pattern(sharing);
}

verb_registration const run_verbs{topic::measuring, 1, declare_lane_verbs};

}  // namespace

exit_status calibrate_lane(options const& given, calibration_settings const& settings) {
  lane_run lane{given};
  bool const accepts = settings.request.change == baseline_change::accept;
  auto overall = exit_status::passed;
  std::vector<record> seeds;
  std::vector<outcome> outcomes;
  // A lane takes many minutes. With a table for each benchmark, a log shows life, and a job that is
  // cut short has said what it seeded. The padding lines those tables up.
  auto* const stream = given.as_json ? stderr : stdout;
  auto const padded = [width = lane.longest_due_id()](std::string const& id) {
    return fmt::format("{:{}}", id, width);
  };
  print_lines(stream, "\n");
  auto const report = [&](benchmark const& item, std::span<calibration const> calibrations) {
    table rows;
    for (auto const& done : calibrations) {
      outcomes.push_back(done.last_run);
      if (done.status != exit_status::skipped) {
        overall = worse(overall, done.status);
        seeds.insert(seeds.end(), done.batch.begin(), done.batch.end());
        if (done.batch.empty() && caller_settles()) {  // Its summary shows why.
          seeds.push_back(*done.last_run.result);
        }
        rows.add({padded(done.last_run.benchmark_id), done.summary});
      } else if (lane.is_due(item)) {  // It will run on another day, and have no baseline then.
        rows.add({padded(item.config.benchmark_id),
                  (accepts ? "not accepted: " : "not seeded: ") + done.summary});
      }
    }
    print_lines(stream, rows.render());
  };
  lane.for_each([&](std::span<benchmark const> group) {
    auto const done = calibrate(lane.machine_runner, group, settings);
    for (std::size_t i = 0; i < group.size(); ++i) {
      report(group[i], done[i]);
    }
  });
  if (given.as_json) {
    print_records(seeds);
  }
  for (auto const& error : errors_of({}, outcomes)) {
    tell("error: " + error);
    overall = worse(overall, exit_status::gate_failed);
  }
  return overall;
}

void add_runs(CLI::App& verb, std::optional<int>& runs) {
  verb.add_option("--runs", runs, "Processes for each benchmark; by default 3 to 5, by its noise")
      ->check(CLI::Range(2, 1000));
}

}  // namespace perflane::cli
