#include "soak/soaking.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <system_error>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runner/result_set.hpp"
#include "runner/selection.hpp"
#include "soak/progress.hpp"
#include "soak/recovery.hpp"
#include "soak/result_series.hpp"
#include "support/clock.hpp"
#include "support/interruption.hpp"

namespace perflane::soak {
namespace {

using namespace std::chrono_literals;

/// Turns in a row without a good run, after which a benchmark is given up.
constexpr int most_lost_turns = 10;
/// Lets a run that waits for the lock take it. And a signal to all of a job's processes, which may
/// reach the worker first, has reached us by then.
constexpr auto pause_between_runs = 20ms;
constexpr auto pause_for_memory = 1s;
constexpr double seconds_between_progress = 1.0;

bool went_well(result_series const& series) { return series.runs().back().is_good(); }

/// One benchmark's part of a soak.
class repetition {
 public:
  repetition(benchmark const& item, runner& machine_runner, settings const& chosen, instant started)
      : item_{&item},
        runner_{&machine_runner},
        notify_{chosen.notify},
        started_{started},
        made_{outcome_so_far(item, machine_runner.here(), chosen.highest_tier)} {
    planned_ = chosen.length.is_given() ? chosen.length : soak_length_of(item.config);
    planned_.runs = planned_.is_given() ? planned_.runs : default_runs;
  }

  /// A benchmark has its first run however late it is.
  [[nodiscard]] bool wants_a_run(double t_s) const {
    return made_.skip_reason.empty() && !is_given_up_ && !has_finished(t_s);
  }

  void take_turn(double start_s) {
    if (series_.empty()) {  // One run of a model may take minutes.
      notify_(fmt::format("Soaking {}", made_.benchmark_id));
    }
    try_a_run(start_s);
    // Decided now, since the other benchmarks may yet use up the time.
    is_given_up_ = lost_turns_ == most_lost_turns && !has_finished(monotonic_s() - start_s);
  }

  [[nodiscard]] std::vector<outcome> conclude(double t_s) {
    if (series_.empty()) {
      made_.skip_reason =
          made_.skip_reason.empty() ? "interrupted before its first run ended" : made_.skip_reason;
      return {made_};
    }
    auto how = has_finished(t_s) ? ending::finished : ending::interrupted;
    std::vector<finding> remarks;
    if (is_given_up_) {
      how = ending::stopped;
      remarks.push_back({"stopped", status::machine_degraded,
                         fmt::format("it was given up after {} turns without a good run: {}",
                                     most_lost_turns, last_loss_)});
      if (!series_.front().runs().back().is_good()) {
        remarks.back().fails_as.reset();  // The failures say whose fault it is.
      }
    }
    std::vector<outcome> outcomes;
    for (auto const& series : series_) {
      outcomes.emplace_back(series.conclude(how, remarks)).gpu_work_was_due =
          made_.gpu_work_was_due;
    }
    return outcomes;
  }

 private:
  [[nodiscard]] bool has_finished(double t_s) const {
    return runs_ >= planned_.runs.value_or(soak_length::most_runs) ||
           (runs_ > 0 && planned_.duration_s && t_s >= *planned_.duration_s);
  }

  void try_a_run(double start_s) {
    auto const results = measure_under_lock();
    std::this_thread::sleep_for(pause_between_runs);
    if (results.empty() || (gave_nothing(results) && was_interrupted())) {
      return;
    }
    if (series_.empty() || (gave_nothing(first_) && !gave_nothing(results))) {
      start_series(results);
    }
    keep(aligned_with(first_, results), monotonic_s() - start_s);
    tell_progress();
  }

  /// Nothing if it could not start.
  std::vector<saved_result> measure_under_lock() {
    std::string no_room;
    try {
      auto const held = runner_->lock();
      no_room = runner_->why_no_room(*item_);
      if (no_room.empty()) {
        return runner_->measure_once(*item_, attempt::soak);
      }
    } catch (std::system_error const&) {
      if (was_interrupted()) {  // A signal ends the wait for the lock with an error.
        return {};
      }
      throw;
    }
    if (series_.empty()) {
      made_.skip_reason = no_room;
    } else {
      lose_turn(no_room);
      std::this_thread::sleep_for(pause_for_memory);
    }
    return {};
  }

  void lose_turn(std::string const& why) {
    ++lost_turns_;
    last_loss_ = why;
  }

  /// Only a run that ends well tells which results a command has. The failures before that count
  /// against each of them.
  void start_series(std::vector<saved_result> const& results) {
    auto const earlier = std::exchange(series_, {});
    first_ = results;
    for (auto const& result : results) {
      auto metrics = item_->workload.metrics;
      if (metrics.empty()) {
        std::ranges::transform(result.measured.readings, std::back_inserter(metrics),
                               &reading::spec);
      }
      auto& series = series_.emplace_back(runner_->records(), result, metrics, planned_, started_);
      for (auto const& failed : earlier.empty() ? std::span<run const>{} : earlier.front().runs()) {
        series.add(failed, notify_);
      }
    }
    std::ranges::for_each(earlier, &result_series::discard);
  }

  void keep(std::vector<measurement> const& measured, double t_s) {
    ++runs_;
    for (std::size_t i = 0; i < series_.size(); ++i) {
      series_[i].add(run_of(measured[i], series_[i].soaked().limits, t_s), notify_);
    }
    if (std::ranges::any_of(series_, went_well)) {
      lost_turns_ = 0;
    } else {
      lose_turn(series_.front().runs().back().failure);
    }
  }

  void tell_progress() {
    auto const failed = std::ranges::find_if_not(series_, went_well);
    auto const& shown = failed == series_.end() ? series_.front() : *failed;
    auto const t_s = shown.runs().back().t_s;
    if (went_well(shown) && runs_ > 1 && !has_finished(t_s) &&
        t_s - told_at_s_ < seconds_between_progress) {
      return;
    }
    told_at_s_ = t_s;
    notify_(progress_line(made_.benchmark_id, shown.soaked(), shown.runs(), planned_));
  }

  benchmark const* item_;
  runner* runner_;
  notifier notify_;
  instant started_;
  soak_length planned_;
  outcome made_;

  std::vector<saved_result> first_;
  std::vector<result_series> series_;  ///< One for each of `first_`.
  int runs_ = 0;
  int lost_turns_ = 0;
  bool is_given_up_ = false;
  std::string last_loss_;
  double told_at_s_ = 0.0;
};

}  // namespace

std::vector<outcome> repeat(runner& machine_runner, std::span<benchmark const> benchmarks,
                            settings const& chosen) {
  interruption_scope const catching;
  recover_soaks(machine_runner.records(), chosen.notify);

  auto const start_s = monotonic_s();
  auto const started = now();
  std::vector<repetition> parts;
  for (auto const& item : benchmarks) {
    parts.emplace_back(item, machine_runner, chosen, started);
  }
  // In turn, so that each benchmark sees the machine cold and hot, by day and by night.
  for (bool any_ran = true; any_ran;) {
    any_ran = false;
    for (auto& part : parts) {
      if (!was_interrupted() && part.wants_a_run(monotonic_s() - start_s)) {
        part.take_turn(start_s);
        any_ran = true;
      }
    }
  }
  // Nothing is printed until all is stored, since a signal may have closed our output too.
  auto const t_s = monotonic_s() - start_s;
  std::vector<outcome> outcomes;
  for (auto& part : parts) {
    std::ranges::move(part.conclude(t_s), std::back_inserter(outcomes));
  }
  return outcomes;
}

std::vector<outcome> run_as_configured(runner& machine_runner, benchmark const& item,
                                       notifier const& notify) {
  return is_soaked(item.config)
             ? repeat(machine_runner, {&item, 1}, {.highest_tier = chosen_tier(), .notify = notify})
             : machine_runner.run(item);
}

}  // namespace perflane::soak
