#include "fleet/node_job.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "config/config.hpp"
#include "report/results.hpp"
#include "runner/selection.hpp"
#include "soak/soak_loop.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/interruption.hpp"

namespace perflane::fleet {
namespace {

void adopt_plan(plan const& wanted, std::string const& node) {
  auto const set = [](char const* name, std::string const& value) {
    ::setenv(name, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no other thread yet.
  };
  set(soak::prometheus_variable, "");  // A node's store holds only a part of the history.
  for (auto const& [name, value] : wanted.settings) {
    set(name.c_str(), value);
  }
  set("PERFLANE_LANE", wanted.lane);
  set("PERFLANE_TIER", std::string{tier_names[wanted.tier]});
  set("PERFLANE_PROJECT", wanted.project);
  // One file on a shared file system would make the whole fleet take turns.
  if (auto const lock = environment("PERFLANE_LOCK"); !lock.empty()) {
    set("PERFLANE_LOCK", lock + '.' + safe_file_name(node));
  }
}

provenance origin_on_a_node(plan const& wanted) {
  auto origin = wanted.origin ? *wanted.origin : detect_provenance();
  // One night's fleet, slow nodes and all, would fill the rolling baseline.
  if (origin.run_source == "scheduled_main") {
    origin.run_source = "unknown";
  }
  return origin;
}

/// Whether a signal is ending the job. Slurm signals a job's processes one by one, so a worker that
/// seems to have crashed may only have got its signal first.
bool job_is_ending(std::span<outcome const> latest) {
  if (std::ranges::count(latest, status::infra_error, &outcome::status) > 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds{500});
  }
  return was_interrupted();
}

/// Runs the plan's benchmarks. `outcomes` are those in the node's folder, also after an exception.
ending measure_lane(run_folder const& run, std::string const& node, std::vector<outcome>& outcomes,
                    store::warning_sink const& notify) {
  auto const& wanted = run.plan();
  temporary_folder const own_store;
  fs::copy(run.history(), own_store.path(), fs::copy_options::recursive);
  worker_catalog const workers;
  auto const lanes = load_lanes(wanted.configs);
  runner machine_runner{lanes, workers, own_store.path(), notify, origin_on_a_node(wanted)};
  machine_runner.sample_fully();  // Nodes are compared with each other, power too.
  if (auto const problem = wrong_lane(machine_runner.here(), lanes)) {
    return {node_state::wrong_lane, *problem};
  }
  auto loaded = load_suite(wanted.configs, workers, lanes);
  if (!loaded.problems.empty()) {
    return {node_state::failed, loaded.problems.front().message};
  }
  auto const groups =
      process_groups(matching(std::move(loaded.benchmarks), wanted.pattern), group_key);

  auto const hand_over = [&](outcome made) {
    if (made.result) {
      made.result->fleet = fleet_node{wanted.name, node};
    }
    run.node(node).add(made, outcomes.size() + 1);
    if (auto const verdict = outcomes.emplace_back(std::move(made)).status()) {
      notify(fmt::format("{}: {}", outcomes.back().benchmark_id, status_names[*verdict]));
    }
  };
  // The whole lane in turn, so that one disturbance does not spoil all runs of a benchmark.
  for (int round = 0; round < wanted.runs; ++round) {
    for (auto const& group : groups) {
      if (round > 0 && is_soaked(group.front().config)) {
        continue;
      }
      for (auto& latest : soak::run_as_configured(machine_runner, group, notify)) {
        if (job_is_ending(latest)) {
          return {};
        }
        for (auto& made : latest) {
          hand_over(std::move(made));
        }
      }
    }
  }
  notify('\n' + summary_of(outcomes));
  auto due = machine_runner.planned();
  due.must_compare = false;  // The nodes are compared with each other.
  auto const errors = settle(due, outcomes).errors();
  return {errors.empty() ? node_state::ok : node_state::failed,
          fmt::to_string(fmt::join(errors, " "))};
}

}  // namespace

void share_history(store const& records, std::span<benchmark const> benchmarks,
                   run_folder const& run) {
  std::set<cohort> known;
  std::vector<identity> subjects;
  auto const consider = [&](record_summary const& past) {
    auto const may_need = [&](benchmark const& item) {
      // A command's program names its results itself.
      return !needs_build(item.config) || (item.config.workload_id == past.cohort.workload_id &&
                                           item.config.variant_id == past.cohort.variant_id);
    };
    if (known.insert(past.cohort).second && std::ranges::any_of(benchmarks, may_need)) {
      subjects.push_back(
          {.benchmark_id = past.benchmark_id, .engine = past.engine, .cohort = past.cohort});
    }
  };
  records.for_each(consider);
  for (auto const& standing : records.baselines()) {  // All of its records may be packed.
    consider(standing.newest);
  }
  records.copy_histories(subjects, store{run.history(), {}});
}

void run_node_job(run_folder const& run, std::string const& name,
                  store::warning_sink const& notify) {
  adopt_plan(run.plan(), name);
  interruption_scope const winding_up;
  ending answer;
  std::vector<outcome> handed_over;
  try {
    answer = measure_lane(run, name, handed_over, notify);
  } catch (std::exception const& error) {
    answer = {node_state::failed, error.what()};
  }
  if (was_interrupted()) {
    throw std::runtime_error{"a signal ended the job"};
  }
  if (!answer.reason.empty()) {
    notify("error: " + answer.reason);
  }
  answer.outcomes = handed_over.size();
  run.node(name).set_answer(answer);
}

}  // namespace perflane::fleet
