#include "runner/runner.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/clock_scaling.hpp"
#include "gate/confirmation.hpp"
#include "machine/detect.hpp"
#include "profile/profiler.hpp"
#include "runner/calibrated_memory.hpp"
#include "runner/calibration.hpp"
#include "runner/measured_code.hpp"
#include "runner/result_set.hpp"
#include "runner/settling.hpp"
#include "runner/waiver.hpp"
#include "store/current.hpp"
#include "support/text.hpp"
#include "telemetry/source.hpp"

namespace perflane {
namespace {

/// Adds a warning for each reading that is under its lane's floor. The status stays as it is, but a
/// run that `health` would call degraded cannot become a baseline.
void warn_under_floors(draft& made, std::string const& device, lane_table const& lanes) {
  for (auto const& item : made.run.measured.readings) {
    auto const floor = lanes.floor_of(device, result_id(made.run), item.spec.name);
    if (floor && item.value && *item.value < floor->min) {
      made.verdict.warnings.push_back(
          fmt::format("{} is {}, under this lane's floor of {} ({})", item.spec.name,
                      format_quantity(*item.value, item.spec.unit),
                      format_quantity(floor->min, item.spec.unit), floor->source));
      if (!floor->warns_only && is_success(made.verdict.status)) {
        made.verdict.machine_evidence.push_back(made.verdict.warnings.back());
      }
    }
  }
}

}  // namespace

runner::runner(lane_table lanes, worker_catalog const& workers, fs::path const& store_folder,
               notifier notify, provenance origin, fs::path const& memo_folder)
    : lanes_{std::move(lanes)},
      notify_{std::move(notify)},
      store_{store_folder, notify_},
      highest_tier_{chosen_tier()},
      origin_{std::move(origin)},
      label_{detect_label(origin_, store_, notify_)},
      here_{detect_machine(workers.probe(), nvml_, memo_folder)} {
  recall_calibrated_memory(here_, store_);
  // A bad value of either stops the run before it starts.
  static_cast<void>(wanted_sensor_source());
  static_cast<void>(profiles_unasked());
}

plan runner::planned() const {
  auto made = make_plan(origin_, label_);
  made.due = due_on(here_, lanes_.lane_of(here_), store_);
  made.gaps = gaps_if_readable(store_);
  return made;
}

std::optional<skip> runner::skip_for_lost_gpu(benchmark const& item) {
  if (item.gpus_on(here_) == item.config.gpus || store_.folder().empty()) {
    return std::nullopt;
  }
  if (!missing_their_gpu_) {
    missing_their_gpu_.emplace();
    for (auto const& due : due_on(here_, lanes_.lane_of(here_), store_)) {
      if (has_lost_its_gpu(due, required_lane())) {
        missing_their_gpu_->insert(due.baseline.config_id);
      }
    }
  }
  return missing_their_gpu_->contains(item.config.benchmark_id)
             ? std::optional{skip{skip_code::no_gpu, "last ran on a GPU here; none was found"}}
             : std::nullopt;
}

std::optional<skip> runner::why_not_now(benchmark const& item) {
  refresh_free_memory(here_, nvml_);
  auto const reason = skip_reason(item, here_, highest_tier_);
  return reason ? reason : skip_for_lost_gpu(item);
}

std::optional<skip> runner::why_no_room(benchmark const& item) {
  refresh_free_memory(here_, nvml_);
  return skip_for_memory(item, here_);
}

std::vector<run_result> runner::measure_once(benchmark const& item, attempt_kind kind) const {
  return measure_together({&item, 1}, kind).front();
}

std::vector<std::vector<run_result>> runner::measure_together(std::span<benchmark const> group,
                                                              attempt_kind kind) const {
  // Asked once, before the program has had a chance to write to its checkout.
  auto const& item = group.front();
  auto& origin = code_origins_[{item.config.file, item.workload.program_file}];
  if (!origin) {
    origin = origin_of_code(item, origin_);
  }
  auto all = measure_group(group, here_, lanes_, nvml_, kind);
  for (auto& results : all) {
    for (auto& result : results) {
      result.origin = *origin;
      result.time = now();
    }
  }
  return all;
}

std::vector<std::vector<run_result>> runner::measure_settled(std::span<benchmark const> group,
                                                             attempt_kind kind) const {
  std::vector<measurement> runs;
  while (true) {
    auto all = measure_together(group, kind);
    auto const is_broken = [](run_result const& each) { return each.measured.is_broken(); };
    auto const& first = all.front().front();
    runs.push_back(first.measured);
    if (std::ranges::any_of(all,
                            [&](auto const& own) { return std::ranges::any_of(own, is_broken); }) ||
        !needs_to_settle(runs, first.limits)) {
      return all;
    }
    notify_(fmt::format("the GPU's clock was still moving under {}; measuring it again",
                        group.front().config.benchmark_id));
  }
}

void runner::rest(heat_rules const& rules) const {
  auto const source = find_sensor_source(nvml_, here_.gpus.at(0).uuid);
  auto const read = [&] { return source.read(reading_depth::quick)[sensor::temperature].value; };
  if (auto const heat = read(); heat && heat > rested_at_c_) {
    notify_(fmt::format("letting the GPU cool from {:.0f} C", *heat));
    auto const reached_c = wait_until_cool(rules, read, [](double seconds) {
      std::this_thread::sleep_for(std::chrono::duration<double>{seconds});
    });
    rested_at_c_ = std::min(reached_c.value_or(rules.rested_c), rules.rested_c);
  }
}

/// A benchmark's results, while history asks for more attempts.
struct runner::history_trial {
  std::vector<run_result> first;
  std::vector<draft> drafts;  ///< One for each of `first`, then any for results that are lost.
  std::vector<bool> is_judged;
  std::vector<std::string> slow;
};

void runner::add_attempt(history_trial& trial, std::span<measurement const> latest) const {
  trial.slow.clear();
  for (std::size_t i = 0; i < latest.size(); ++i) {
    if (trial.is_judged[i]) {
      continue;
    }
    auto& made = trial.drafts[i];
    auto const& run = made.run;
    made.attempts.push_back(latest[i]);
    auto judged = judge_attempts(made.attempts, run.identity, made.past.records, run.limits,
                                 made.past.slow_runs);
    if (!judged) {
      trial.slow.push_back(result_id(run));
      continue;
    }
    if (origin_.is_pull_request() || has_base_) {
      hold_to_baseline_limits(judged->result, judged->reported, run.identity, made.past.records,
                              run.limits);
    }
    set_verdict(made, std::move(*judged));
    trial.is_judged[i] = true;
  }
}

void runner::rest_if_warm(history_trial const& trial) const {
  for (std::size_t i = 0; i < trial.drafts.size(); ++i) {
    auto const& made = trial.drafts[i];
    auto const& limits = made.run.limits;
    baseline const base{made.past.records, made.run.identity.cohort};
    if (!trial.is_judged[i] && limits.heat && is_short_run(made.attempts.back(), limits) &&
        clock_against(base.records(), made.attempts.back(), limits) < 1 - same_clock_share) {
      rest(*limits.heat);
      return;
    }
  }
}

runner::history_trial runner::start_trial(benchmark const& item,
                                          std::vector<run_result> first) const {
  history_trial trial{.first = first};
  if (auto const lost = lost_since_baseline(store_, first); !lost.empty()) {
    first.push_back(
        {.identity = identity_of(item, here_, lanes_),
         .origin = first.front().origin,
         .measured = {.failure = missing_results_failure(lost), .log = first.front().measured.log},
         .limits = policy_of(item, here_, lanes_)});
  }
  std::vector<measurement> latest;
  for (auto const& result : first) {
    trial.drafts.push_back(with_history(store_, result));
    latest.push_back(result.measured);
  }
  trial.is_judged.resize(first.size());
  add_attempt(trial, latest);
  return trial;
}

std::vector<std::vector<draft>> runner::judge_by_history(std::span<benchmark const> group) const {
  std::vector<history_trial> trials;
  for (auto& first : measure_settled(group, attempt_kind::first)) {
    trials.push_back(start_trial(group[trials.size()], std::move(first)));
  }
  while (true) {
    std::vector<history_trial*> open;
    std::vector<benchmark> again;
    std::vector<std::string> slow;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!trials[i].slow.empty()) {
        rest_if_warm(trials[i]);
        open.push_back(&trials[i]);
        again.emplace_back(group[i]).usual = {};
        std::ranges::copy(trials[i].slow, std::back_inserter(slow));
      }
    }
    if (open.empty()) {
      break;
    }
    notify_(fmt::format("{} looks slow; measuring it again", fmt::join(slow, ", ")));
    auto const later = measure_settled(again, attempt_kind::confirmation);
    for (std::size_t i = 0; i < open.size(); ++i) {
      add_attempt(*open[i], aligned_with(open[i]->first, later[i]));
    }
  }
  std::vector<std::vector<draft>> drafts(trials.size());
  std::ranges::transform(trials, drafts.begin(),
                         [](history_trial& trial) { return std::move(trial.drafts); });
  return drafts;
}

benchmark runner::with_usual_ranges(benchmark item) const {
  if (needs_build(item.config) && !item.config.listed) {
    run_result const blank{.identity = identity_of(item, here_, lanes_), .origin = origin_};
    item.usual = usual_for_verdict(with_history(store_, blank).past.records, blank.identity,
                                   policy_of(item, here_, lanes_));
  }
  return item;
}

void runner::review_with(reviewer review, bool has_base) {
  review_ = std::move(review);
  has_base_ = has_base;
}

group_outcomes runner::run(std::span<benchmark const> group) {
  auto outcomes = judge(group, review_, !samples_fully_ && !origin_.is_scheduled_main());
  if (origin_.is_scheduled_main()) {
    calibrate_newcomers(*this, group, outcomes);
  }
  return outcomes;
}

group_outcomes runner::judge(std::span<benchmark const> group, reviewer const& review,
                             bool only_for_verdict) {
  group_outcomes outcomes;
  std::vector<drafted_benchmark> due;
  for (auto const& item : group) {
    auto const so_far = outcome_so_far(item, here_, highest_tier_);
    outcomes.push_back({so_far});
    // A base may still run what this build no longer can.
    if (!so_far.skip || (has_base_ && !so_far.is_above_tier && is_incapacity(so_far.skip->code))) {
      due.push_back({&item});
    }
  }
  if (due.empty()) {
    return outcomes;
  }
  auto const outcomes_for = [&](drafted_benchmark const& each) -> std::vector<outcome>& {
    return outcomes[static_cast<std::size_t>(each.item - group.data())];
  };
  auto const held = lock();
  std::vector<benchmark> runnable;
  std::vector<drafted_benchmark*> measured;
  for (auto& each : due) {
    if (auto const& reason = outcomes_for(each).front().skip = why_not_now(*each.item); !reason) {
      runnable.push_back(only_for_verdict ? with_usual_ranges(*each.item) : *each.item);
      measured.push_back(&each);
    }
  }
  auto drafts = runnable.empty() ? std::vector<std::vector<draft>>{} : judge_by_history(runnable);
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    auto const& item = runnable[i];
    if (auto const reason = skip_of_itself(item, drafts[i].front().attempts.front())) {
      outcomes_for(*measured[i]).front().skip = reason;
    } else {
      keep_chosen_results(item.result_pattern, item.config.benchmark_id, drafts[i]);
      measured[i]->drafts = std::move(drafts[i]);
    }
  }
  if (review) {
    review(due);
  }
  for (auto& each : due) {
    auto& made = outcomes_for(each);
    bool const gpu_work_was_due = made.front().gpu_work_was_due;
    made.resize(each.drafts.empty() ? 1 : 0);
    for (auto& pending : each.drafts) {
      pending.run.time = now();
      warn_under_floors(pending, here_.device_name(), lanes_);
      made.push_back(conclude(std::move(pending), store_, true, label_));
      made.back().gpu_work_was_due = gpu_work_was_due;
    }
  }
  return outcomes;
}

}  // namespace perflane
