#include "runner/runner.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "runner/programs/command/invocation.hpp"
#include "runner/programs/command/measure_command.hpp"
#include "machine/detect.hpp"
#include "runner/identity.hpp"
#include "runner/result_set.hpp"
#include "runner/selection.hpp"
#include "support/environment.hpp"
#include "telemetry/source.hpp"

namespace perflane {

bool environment_requires_baseline() {
  auto const value = environment("PERFLANE_REQUIRE_BASELINE");
  auto const required = value.empty() ? false : parse_switch(value);
  if (!required) {
    throw input_error{fmt::format("PERFLANE_REQUIRE_BASELINE is \"{}\"; set it to 1 or 0", value)};
  }
  return *required;
}

runner::runner(lane_table lanes, worker_catalog const& workers, fs::path const& store_folder,
               std::function<void(std::string const&)> notify, provenance origin)
    : lanes_{std::move(lanes)},
      notify_{std::move(notify)},
      store_{store_folder, notify_},
      highest_tier_{chosen_tier()},
      origin_{std::move(origin)},
      here_{detect_machine(workers.probe(), nvml_)} {
  static_cast<void>(wanted_sensor_source());  // A bad value stops the run before it starts.
}

machine_lock runner::lock() const { return lock_machine(notify_); }

std::string runner::why_not_now(benchmark const& item) {
  refresh_free_memory(here_, nvml_);
  return skip_reason(item, here_, highest_tier_).value_or("");
}

std::string runner::why_no_room(benchmark const& item) {
  refresh_free_memory(here_, nvml_);
  return skip_for_memory(item, here_).value_or("");
}

saved_result runner::unmeasured(benchmark const& item) const {
  return {.identity = std::make_shared<json const>(identity_of(item, here_, lanes_)),
          .limits = policy_of(item, here_, lanes_)};
}

std::vector<saved_result> runner::measure_once(benchmark const& item, attempt kind) const {
  std::vector results{unmeasured(item)};
  if (is_command(item.config)) {
    results = measure_command(item, results.front(), here_, nvml_, kind);
    for (auto& result : results) {
      add_shares_of_peak(result.measured, here_.device_name(), lanes_);
    }
  } else {
    results.front().measured = measure(item, here_, lanes_, nvml_, kind);
  }
  for (auto& result : results) {
    result.origin = origin_;
    result.time = now();
    result.measured.unit = unit_in(*result.identity);
  }
  return results;
}

std::vector<outcome> runner::judge_and_confirm(benchmark const& item,
                                               std::span<saved_result const> first) const {
  std::vector<assessment> pending;
  std::vector<std::vector<measurement>> attempts(first.size());
  std::vector<measurement> latest;
  for (auto const& result : first) {
    pending.emplace_back(store_, result.identity, origin_);
    latest.push_back(result.measured);
  }
  std::vector<outcome> outcomes(first.size());
  while (true) {
    std::vector<std::string> slow;
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (outcomes[i].result) {
        continue;
      }
      attempts[i].push_back(latest[i]);
      if (auto const judged = judge_attempts(attempts[i], pending[i].subject(),
                                             pending[i].history(), first[i].limits)) {
        outcomes[i] = pending[i].conclude(*judged, attempts[i], now(), true);
      } else {
        slow.push_back(result_id(first[i]));
      }
    }
    if (slow.empty()) {
      return outcomes;
    }
    notify_(fmt::format("{} looks slow; measuring it again", fmt::join(slow, ", ")));
    latest = aligned_with(first, measure_once(item, attempt::confirmation));
  }
}

std::vector<outcome> runner::run(benchmark const& item) {
  auto skipped = outcome_so_far(item, here_, highest_tier_);
  if (!skipped.skip_reason.empty()) {
    return {skipped};
  }
  auto const held = lock();
  skipped.skip_reason = why_not_now(item);
  if (!skipped.skip_reason.empty()) {
    return {skipped};
  }

  auto const first = measure_once(item);
  auto const lost = lost_since_baseline(store_, first);
  auto outcomes = judge_and_confirm(item, first);
  if (!lost.empty()) {
    auto failed = unmeasured(item);
    failed.measured = {.failure = loss_of_results(lost), .log = first.front().measured.log};
    outcomes.push_back(judge_and_confirm(item, {&failed, 1}).front());
  }
  for (auto& made : outcomes) {
    made.gpu_work_was_due = skipped.gpu_work_was_due;
  }
  return outcomes;
}

}  // namespace perflane
