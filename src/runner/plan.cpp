#include "runner/plan.hpp"

#include <algorithm>
#include <map>

#include "machine/detect.hpp"
#include "machine/profiles.hpp"
#include "runner/config_folder.hpp"
#include "runner/suite.hpp"
#include "store/current.hpp"
#include "support/json_text.hpp"
#include "support/switch_variable.hpp"

namespace perflane {
namespace {

/// Whether a run is of a shipped config that is for the cpu lane only. A store may still hold other
/// lanes' baselines of it.
bool is_of_toy_model(record_summary const& past) {
  if (past.engine != "perflane-reference") {
    return false;
  }
  static auto const shipped = read_configs(shipped_configs()).configs;
  return std::ranges::any_of(shipped, [&](config const& file) {
    return file.cpu_lane_only && file.benchmark_id == past.config_id;
  });
}

}  // namespace

std::optional<bool> baseline_requirement() { return switch_variable("PERFLANE_REQUIRE_BASELINE"); }

plan make_plan(provenance origin, std::optional<waiver_note> label) {
  bool const is_a_gate = (origin.is_pull_request() && !label) || origin.is_scheduled_main();
  return {.origin = std::move(origin),
          .label = std::move(label),
          .must_compare = is_a_gate && baseline_requirement().value_or(true)};
}

std::vector<due_benchmark> due_on(machine const& here, std::string const& lane,
                                  store const& records) {
  auto const host_name = this_host_name();
  auto const host_id = profile_id("hw-", host_profile(here.host));
  auto const sizes = memory_sizes_by_hardware_id(here);
  // A GB10 with 64 GB has the name of one with 128, but cannot run all that the other does.
  auto const is_same_model = [&](record_summary const& past) {
    return past.gpu_type == here.gpus.front().name &&
           (sizes.empty() || sizes.contains(past.cohort.hardware_profile_id));
  };
  std::map<std::string, due_benchmark> newest;
  for (auto const& [past, machines, is_muted] : baselines_if_readable(records)) {
    bool const has_own_card = std::ranges::any_of(
        here.gpus, [&known = machines](gpu const& card) { return known.contains(card.uuid); });
    bool const is_from_this_host = has_own_card || machines.contains(host_name);
    bool const applies = past.gpu_type == "cpu" || here.gpus.empty()
                             ? is_from_this_host || past.cohort.hardware_profile_id == host_id
                             : has_own_card || is_same_model(past);
    if (!applies || (!here.gpus.empty() && is_of_toy_model(past))) {
      continue;
    }
    auto& kept = newest[past.benchmark_id];
    if (kept.baseline.benchmark_id.empty() || kept.baseline.time < past.time) {
      kept = {past, kept.is_from_this_host, past.lane == lane, is_muted};
    }
    kept.is_from_this_host = kept.is_from_this_host || is_from_this_host;
  }
  std::vector<due_benchmark> due;
  due.reserve(newest.size());
  for (auto const& [id, kept] : newest) {
    due.push_back(kept);
  }
  return due;
}

bool has_lost_its_gpu(due_benchmark const& due, std::string const& guarded_lane) {
  return due.is_from_this_host && due.baseline.gpu_type != "cpu" && guarded_lane != "cpu";
}

}  // namespace perflane
