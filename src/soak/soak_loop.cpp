#include "soak/soak_loop.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <system_error>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "runner/result_set.hpp"
#include "runner/selection.hpp"
#include "soak/heat_guard.hpp"
#include "soak/journal.hpp"
#include "support/clock.hpp"
#include "support/interruption.hpp"
#include "support/text.hpp"

namespace perflane::soak {
namespace {

using namespace std::chrono_literals;

/// Turns in a row without a good run, after which a benchmark is given up.
constexpr int most_lost_turns = 10;
/// The pause lets another job take the lock. A signal to all of a job's processes, which may reach
/// the worker first, has also reached us by its end.
constexpr auto pause_between_runs = 20ms;
constexpr auto pause_for_memory = 1s;
constexpr double seconds_between_progress = 1.0;

bool went_well(result_series const& series) { return series.runs().back().is_good(); }

/// News of the last run, such as "latency 1.97 s, 64 C".
std::string news_of(run const& last, subject const& soaked) {
  auto news = last.is_good() ? "" : "failed: " + one_line(last.failure);
  auto const shown = examined_metrics(soaked);
  if (!shown.empty() && last.metrics.contains(shown.front().name)) {
    auto const& spec = shown.front();
    news = fmt::format("{} {}", spec.name,
                       format_quantity(last.metrics.at(spec.name).value, spec.unit));
  }
  if (last.temperature_c) {
    news += fmt::format(", {:.0f} C", *last.temperature_c);
  }
  if (last.sm_clock_mhz) {
    news += fmt::format(", {:.0f} MHz", *last.sm_clock_mhz);
  }
  return news;
}

/// One benchmark's part of a soak.
class repetition {
 public:
  repetition(benchmark const& item, runner& machine_runner, heat_guard const& guard,
             settings const& chosen, instant started)
      : item_{&item},
        guard_{&guard},
        runner_{&machine_runner},
        notify_{chosen.notify},
        started_{started},
        made_{outcome_so_far(item, machine_runner.here(), chosen.highest_tier)} {
    planned_ = chosen.length.is_given() ? chosen.length : soak_length_of(item.config);
    planned_.runs = planned_.is_given() ? planned_.runs : default_runs;
  }

  /// A benchmark has its first run however late it is.
  [[nodiscard]] bool wants_a_run(double t_s) const {
    return !made_.skip && !is_given_up_ && !has_finished(t_s);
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
      made_.skip = made_.skip.value_or(
          skip{skip_code::interrupted, "interrupted before its first run ended"});
      return {made_};
    }
    auto how = has_finished(t_s) ? ending::finished : ending::interrupted;
    std::vector<finding> remarks;
    if (is_given_up_) {
      how = ending::stopped;
      // Failed runs have a finding of their own, which says whose fault it is.
      auto const fails_as =
          went_well(series_.front()) ? std::optional{status::machine_degraded} : std::nullopt;
      remarks.push_back({finding_kind::stopped, fails_as,
                         fmt::format("it was given up after {} turns without a good run: {}",
                                     most_lost_turns, why_lost_)});
    }
    if (auto const heat = guard_->why_stopped(); !heat.empty()) {
      how = ending::stopped;
      remarks.push_back(
          {finding_kind::stopped, status::machine_degraded, "it was stopped, as " + heat});
    }
    if (!lost_results_.empty()) {
      remarks.push_back(
          {finding_kind::broken, status::infra_error, missing_results_failure(lost_results_).text});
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
    if (results.empty()) {
      return;
    }
    if (gave_nothing(results) && was_interrupted()) {
      if (series_.empty() && !guard_->why_stopped().empty()) {
        keep_cut_off(results, monotonic_s() - start_s);
      }
      return;
    }
    if (series_.empty() || (gave_nothing(first_) && !gave_nothing(results))) {
      start_series(results);
    }
    keep(aligned_with(first_, results), monotonic_s() - start_s);
    tell_progress();
  }

  /// The results of one run; none if it could not start.
  std::vector<run_result> measure_under_lock() {
    std::optional<skip> no_room;
    try {
      auto const held = runner_->lock();
      no_room = runner_->why_no_room(*item_);
      if (!no_room) {
        return runner_->measure_once(*item_, attempt_kind::soak);
      }
    } catch (std::system_error const&) {
      if (was_interrupted()) {  // A signal ends the wait for the lock with an error.
        return {};
      }
      throw;
    }
    if (series_.empty()) {
      made_.skip = no_room;
    } else {
      lose_turn(no_room->text);
      std::this_thread::sleep_for(pause_for_memory);
    }
    return {};
  }

  void lose_turn(std::string const& why) {
    ++lost_turns_;
    why_lost_ = why;
  }

  /// Only a run that ends well tells which results a command has. The failures before that count
  /// against each of them.
  void start_series(std::vector<run_result> results) {
    auto const earlier = std::exchange(series_, {});
    first_ = std::move(results);
    if (!gave_nothing(first_)) {
      lost_results_ = lost_since_baseline(runner_->records(), first_);
    }
    for (auto const& result : first_) {
      auto metrics = item_->workload.metrics;
      if (metrics.empty()) {
        std::ranges::transform(result.measured.readings, std::back_inserter(metrics),
                               &reading::spec);
      }
      auto& series =
          series_.emplace_back(runner_->records(), start_of(result, metrics, planned_, started_));
      for (auto const& failed : earlier.empty() ? std::span<run const>{} : earlier.front().runs()) {
        series.add(failed, notify_);
      }
    }
    std::ranges::for_each(earlier, &result_series::discard);
  }

  void keep(std::vector<measurement> const& measured, double t_s) {
    ++runs_;
    for (std::size_t i = 0; i < series_.size(); ++i) {
      series_[i].add(run_of(measured[i], first_[i].limits, t_s), notify_);
    }
    if (std::ranges::any_of(series_, went_well)) {
      lost_turns_ = 0;
    } else {
      lose_turn(series_.front().runs().back().failure);
    }
  }

  /// A first run that heat cut off gives the soak a record, with what the sensors read in it.
  void keep_cut_off(std::vector<run_result> const& results, double t_s) {
    start_series(results);
    auto cut = run_of(results.front().measured, results.front().limits, t_s);
    cut.failure = "it was cut off for heat";
    cut.was_cut_off = true;
    series_.front().add(cut, notify_);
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
    notify_(fmt::format("[{}{}] {} run {}{}: {}", format_duration(t_s),
                        planned_.duration_s ? " of " + format_duration(*planned_.duration_s) : "",
                        made_.benchmark_id, shown.runs().size(),
                        planned_.runs ? fmt::format("/{}", *planned_.runs) : "",
                        news_of(shown.runs().back(), shown.start().soaked())));
  }

  benchmark const* item_;
  heat_guard const* guard_;
  runner* runner_;
  notifier notify_;
  instant started_;
  soak_length planned_;
  outcome made_;

  std::vector<run_result> first_;
  std::vector<result_series> series_;      ///< One for each of `first_`.
  std::vector<std::string> lost_results_;  ///< Those that have a baseline and are not in `first_`.
  int runs_ = 0;
  int lost_turns_ = 0;
  bool is_given_up_ = false;
  std::string why_lost_;
  double told_at_s_ = 0.0;
};

}  // namespace

std::vector<outcome> repeat(runner& machine_runner, std::span<benchmark const> benchmarks,
                            settings const& chosen) {
  interruption_scope const catching;
  recover_soaks(machine_runner.records(), chosen.notify);

  auto const start_s = monotonic_s();
  auto const started = now();
  heat_guard const guard{machine_runner.lanes().heat_rules_of(machine_runner.here().device_name())};
  std::vector<repetition> parts;
  for (auto const& item : benchmarks) {
    parts.emplace_back(item, machine_runner, guard, chosen, started);
  }
  prometheus_file monitored{chosen.prometheus, machine_runner, chosen.notify};
  // In turn, so that each benchmark sees the machine cold and hot, by day and by night.
  for (bool any_ran = true; any_ran;) {
    any_ran = false;
    for (auto& part : parts) {
      if (!was_interrupted() && part.wants_a_run(monotonic_s() - start_s)) {
        part.take_turn(start_s);
        monitored.refresh_if_due();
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
  monitored.refresh();
  if (auto const heat = guard.why_stopped(); !heat.empty()) {
    chosen.notify("Stopped, as " + heat);
  }
  return outcomes;
}

group_outcomes run_as_configured(runner& machine_runner, std::span<benchmark const> group,
                                 notifier const& notify) {
  if (is_soaked(group.front().config)) {  // It is alone in its group.
    return {repeat(machine_runner, group, {.highest_tier = chosen_tier(), .notify = notify})};
  }
  return machine_runner.run(group);
}

}  // namespace perflane::soak
