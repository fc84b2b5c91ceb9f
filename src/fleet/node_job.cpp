#include "fleet/node_job.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runner/programs/command/invocation.hpp"
#include "config/soak_length.hpp"
#include "report/results.hpp"
#include "runner/lane_guard.hpp"
#include "soak/soaking.hpp"
#include "support/environment.hpp"
#include "support/interruption.hpp"
#include "support/temporary_folder.hpp"

namespace perflane::fleet {
namespace {

void adopt_plan(plan const& wanted, std::string const& node) {
  auto const set = [](char const* name, std::string const& value) {
    ::setenv(name, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no other thread yet.
  };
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

/// Slurm signals a job's processes one by one. A worker that got its signal first has not crashed.
bool job_is_ending(std::span<outcome const> latest) {
  if (std::ranges::count(latest, status::infra_error, &outcome::status) > 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds{500});
  }
  return was_interrupted();
}

void mark_origin(outcome& made, plan const& wanted, std::string const& node) {
  if (made.result) {
    auto document = *made.result->document;
    document["fleet"] = {{"run", wanted.name}, {"node", node}};
    made.result = parse_record(std::move(document), made.benchmark_id);
  }
}

/// `handed_over` counts the outcomes in the node's folder, and holds after an exception too.
ending measure_lane(run_folder const& run, std::string const& node, int& handed_over,
                    store::warning_sink const& notify) {
  auto const& wanted = run.plan();
  temporary_folder const own_store;
  fs::copy(run.history(), own_store.path(), fs::copy_options::recursive);
  worker_catalog const workers;
  auto const lanes = load_lanes(wanted.configs);
  runner machine_runner{lanes, workers, own_store.path(), notify, origin_on_a_node(wanted)};
  if (auto const problem = wrong_lane(machine_runner.here(), lanes)) {
    return {node_state::wrong_lane, *problem};
  }
  auto loaded = load_suite(wanted.configs, workers, lanes);
  if (!loaded.problems.empty()) {
    return {node_state::failed, loaded.problems.front().message};
  }
  auto const benchmarks = matching(std::move(loaded.benchmarks), wanted.pattern);

  // The whole lane in turn, so that one disturbance does not spoil all runs of a benchmark.
  std::vector<outcome> outcomes;
  for (int round = 0; round < wanted.runs; ++round) {
    for (auto const& item : benchmarks) {
      if (round > 0 && is_soaked(item.config)) {
        continue;
      }
      auto latest = soak::run_as_configured(machine_runner, item, notify);
      if (job_is_ending(latest)) {
        return {};
      }
      for (auto& made : latest) {
        mark_origin(made, wanted, node);
        outcomes.push_back(made);
        run.node(node).add(made, handed_over + 1);
        ++handed_over;
        if (auto const verdict = made.status()) {
          notify(fmt::format("{}: {}", made.benchmark_id, status_names[*verdict]));
        }
      }
    }
  }
  notify('\n' + summary_of(outcomes, ""));
  auto const problem = empty_lane(outcomes);
  return {problem ? node_state::failed : node_state::ok, problem.value_or("")};
}

}  // namespace

void share_history(store const& records, std::span<benchmark const> benchmarks,
                   run_folder const& run) {
  std::set<cohort> cohorts;
  records.for_each([&](record_summary const& past) {
    auto const may_need = [&](benchmark const& item) {
      // A command's program names its results itself.
      return is_command(item.config) || (item.config.workload_id == past.cohort.workload_id &&
                                         item.config.variant_id == past.cohort.variant_id);
    };
    if (!cohorts.contains(past.cohort) && std::ranges::any_of(benchmarks, may_need)) {
      cohorts.insert(past.cohort);
    }
  });
  store const copies{run.history(), {}};
  std::set<std::string> copied;
  for (auto const& subject : cohorts) {
    for (auto const& past : records.history_of(subject)) {
      if (copied.insert(past.document->dump()).second) {
        copies.append(past);
      }
    }
  }
}

void run_node_job(run_folder const& run, std::string const& name,
                  store::warning_sink const& notify) {
  adopt_plan(run.plan(), name);
  interruption_scope const winding_up;
  ending answer;
  int handed_over = 0;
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
  run.node(name).set_answer(answer, handed_over);
}

}  // namespace perflane::fleet
