#include "runner/calibration.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runner/profiling.hpp"
#include "runner/settling.hpp"
#include "runner/waiver.hpp"
#include "support/clock.hpp"
#include "support/steps.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::size_t wanted_runs(calibration_settings const& settings) {
  return static_cast<std::size_t>(settings.runs.value_or(baseline_window));
}

/// Two more than are wanted may be measured, in place of stray ones.
std::size_t most_runs(calibration_settings const& settings) { return wanted_runs(settings) + 2; }

/// The runs so far of one result that is being calibrated.
class candidate {
 public:
  /// The store must outlive this object.
  candidate(outcome const& first, store const& records, calibration_settings settings)
      : records_{&records}, settings_{std::move(settings)} {
    if (first.exit_status(false) == exit_status::passed && settings_.only_failed) {
      ended_ = {.summary = first.result->success ? "has not regressed" : "is muted",
                .last_run = first};
    } else if (settings_.is_unattended &&
               records.history_of(first.result->identity).was_withdrawn) {
      refuse(exit_status::gate_failed,
             "its baseline was withdrawn, so a person must run `perflane calibrate` on code that "
             "they trust",
             first);
    }
    add_run(first);
  }

  [[nodiscard]] bool wants_a_run() const {
    auto const measured = closest_runs();
    bool const has_enough =
        settings_.runs ? measured.size() >= wanted_runs(settings_) : are_enough_seeds(measured);
    return !ended_ && runs_.size() < most_runs(settings_) &&
           (!has_enough || disagreement(measured));
  }

  [[nodiscard]] usual_samples usual() const {
    return settings_.runs ? usual_samples{} : usual_for_seed(closest_runs());
  }

  /// Lets the GPU cool before a short benchmark's next run, if its last one was warm. Only for a
  /// candidate that wants a run.
  void rest_if_warm(runner const& machine_runner) const {
    auto const& last = runs_.back().result.value();
    auto const& rules = last.limits.heat;
    if (auto const& telemetry = last.measured.telemetry;
        rules && telemetry && is_short_run(last.measured, last.limits) &&
        (*telemetry)[sensor::temperature].value > rules->rested_c) {
      auto const held = machine_runner.lock();
      machine_runner.rest(*rules);
    }
  }

  /// Takes its own outcome from those of a later run.
  void add(std::vector<outcome> const& outcomes) {
    auto const first = runs_.front().result->identity;
    auto const own = std::ranges::find(outcomes, first.benchmark_id, &outcome::benchmark_id);
    auto const& made = own == outcomes.end() ? outcomes.front() : *own;
    if (made.result && made.result->success && made.result->identity.cohort != first.cohort) {
      refuse(exit_status::gate_failed,
             "a later run did not give this result, or changed its identity", runs_.back());
    }
    add_run(made);
  }

  /// `profile_of` is given a run's measurement, if a batch is to be stored.
  template <typename Profile>
  [[nodiscard]] calibration conclude(Profile const& profile_of) {
    auto const measured = closest_runs();
    if (auto const spread = ended_ ? std::nullopt : disagreement(measured)) {
      refuse(exit_status::machine_unfit, *spread, runs_.back());
    }
    if (ended_) {
      return *ended_;
    }
    auto const& first = measured.front();
    auto const history_of = [&](identity const& subject) { return records_->history_of(subject); };
    auto request = settings_.request;
    request.time = now();
    if (!baseline{history_of(first.identity).records, first.identity.cohort}.has_values()) {
      request.change = baseline_change::seed;
    }
    try {
      auto batch = make_batches(measured, history_of, request).front();
      batch.back().profile = profile_of(first.measured);
      records_->append_batch(batch);
      return {.summary = fmt::format(
                  "{} from {} runs{}{}",
                  request.change == baseline_change::seed ? "seeded" : "accepted", batch.size(),
                  set_aside(measured),
                  first.verdict.follows_update() ? "; " + first.verdict.warnings.back() : ""),
              .batch = batch,
              .last_run = runs_.back()};
    } catch (input_error const& refusal) {
      refuse(exit_status::gate_failed, refusal.what(), runs_.back());
      return *ended_;
    }
  }

 private:
  [[nodiscard]] bool accepts() const { return settings_.request.change == baseline_change::accept; }

  /// The runs on a fit machine, less the most stray ones where there are more than are wanted.
  [[nodiscard]] std::vector<record> closest_runs() const {
    auto kept = records_of(runs_);
    std::erase_if(kept, [](record const& run) { return !run.verdict.machine_evidence.empty(); });
    while (kept.size() > wanted_runs(settings_)) {
      kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(most_stray(kept)));
    }
    return kept;
  }

  /// The words for each run that is not among `kept`.
  [[nodiscard]] std::string set_aside(std::span<record const> kept) const {
    std::string words;
    for (auto const& run : records_of(runs_)) {
      if (std::ranges::count(kept, run.time, &record::time) > 0) {
        continue;
      }
      auto facts = run.verdict.machine_evidence;
      for (auto const& item : run.measured.readings) {
        if (item.value && run.is_gated(item.spec)) {
          facts.push_back(item.spec.name + " was " + format_quantity(*item.value, item.spec.unit));
        }
      }
      words += fmt::format("; set aside a stray run ({})", fmt::join(facts, ", "));
    }
    return words;
  }

  /// Whether a run needs calibration although its cohort has a baseline, which only accepting
  /// mends.
  [[nodiscard]] bool lacks_gated_metrics(record const& run) const {
    return run.verdict.status == status::calibration_needed && !run.verdict.follows_update() &&
           baseline{records_->history_of(run.identity).records, run.identity.cohort}.has_values();
  }

  void refuse(exit_status status, std::string const& why, outcome const& made) {
    ended_ = {.status = status,
              .summary = fmt::format("not {}: {}", accepts() ? "accepted" : "seeded", why),
              .last_run = made};
  }

  void add_run(outcome const& made) {
    runs_.push_back(made);
    if (ended_) {
      return;
    }
    if (!made.result) {
      ended_ = {.status = exit_status::skipped, .summary = made.skip_text(), .last_run = made};
      return;
    }
    auto const& run = *made.result;
    auto const& judged = run.verdict;
    if (auto const evidence = machine_evidence_in(run);
        !evidence.empty() && !run.measured.is_broken()) {
      if (++degraded_runs_ > 1 || run.identity.kind == benchmark_kind::machine_test) {
        refuse(
            exit_status::machine_unfit,
            fmt::format("the machine is degraded: {}. Mend that or wait, then run again", evidence),
            made);
      }
    } else if (accepts() ? !run.success && !judged.may_be_intended()
                         : !run.success || lacks_gated_metrics(run)) {
      // A verdict sends the reader to the record for the log.
      refuse(exit_status::gate_failed,
             fmt::format("{}: {}{}", run.status_name(), judged.reason,
                         made.file.empty() ? "" : " Record: " + made.file.string()),
             made);
    } else if (run.identity.kind == benchmark_kind::machine_test) {
      ended_ = {.summary = "tests the machine, and needs no baseline", .last_run = made};
    } else if (judged.status == status::pass && !accepts() &&
               (!judged.follows_update() || run.eligible)) {
      ended_ = {.summary = "has a baseline already; `perflane baseline accept` moves one",
                .last_run = made};
    }
  }

  store const* records_;
  calibration_settings settings_;
  std::vector<outcome> runs_;
  std::size_t degraded_runs_ = 0;
  std::optional<calibration> ended_;
};

std::vector<calibration> conclude_each(std::span<candidate> candidates, runner& machine_runner,
                                       benchmark const& item) {
  std::vector<calibration> all(candidates.size());
  std::optional<std::optional<profile>> taken;  // All of a command's results share one.
  auto const profile_of = [&](measurement const& measured) {
    if (!taken) {
      auto const held = machine_runner.lock();
      taken = profile_to_store(item, machine_runner, measured);
    }
    return *taken;
  };
  std::ranges::transform(candidates, all.begin(),
                         [&](candidate& each) { return each.conclude(profile_of); });
  return all;
}

std::vector<std::vector<calibration>> calibrate_from(group_outcomes const& first,
                                                     runner& machine_runner,
                                                     std::span<benchmark const> group,
                                                     calibration_settings const& settings) {
  std::vector<std::vector<candidate>> candidates(group.size());
  for (std::size_t i = 0; i < group.size(); ++i) {
    for (auto const& made : first[i]) {
      candidates[i].emplace_back(made, machine_runner.records(), settings);
    }
  }
  for (std::size_t runs = 1;; ++runs) {
    std::vector<std::size_t> open;
    std::vector<benchmark> again;
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (auto const wanting = std::ranges::find_if(candidates[i], &candidate::wants_a_run);
          wanting != candidates[i].end()) {
        wanting->rest_if_warm(machine_runner);
        open.push_back(i);
        again.emplace_back(group[i]).usual = wanting->usual();
      }
    }
    if (open.empty()) {
      break;
    }
    start_step({.noun = "run", .done = runs, .most = most_runs(settings)});
    auto const outcomes = machine_runner.judge(again);
    for (std::size_t i = 0; i < open.size(); ++i) {
      for (auto& each : candidates[open[i]]) {
        if (each.wants_a_run()) {
          each.add(outcomes[i]);
        }
      }
    }
  }
  std::vector<std::vector<calibration>> all(group.size());
  for (std::size_t i = 0; i < group.size(); ++i) {
    all[i] = conclude_each(candidates[i], machine_runner, group[i]);
  }
  return all;
}

void note_calibration(outcome& made, calibration const& done, store const& records) {
  auto& run = made.result.value();
  run.verdict.reason = "it had no baseline, and is " + done.summary;
  if (done.status == exit_status::passed) {
    run.verdict.warnings.push_back(run.verdict.reason);
    return;
  }
  run.success = false;
  run.verdict.status =
      done.status == exit_status::machine_unfit ? status::inconclusive : status::infra_error;
  auto const past = records.history_of(run.identity);
  excuse(run, std::nullopt, past.mute);
  // Reports and alerts go by the newest record, and those stored so far show no failure.
  run.time = now();
  run.sequence = run.is_trusted() ? past.next_sequence : 0;
  made.file = records.append(run);
}

}  // namespace

std::vector<std::vector<calibration>> calibrate(runner& machine_runner,
                                                std::span<benchmark const> group,
                                                calibration_settings const& settings) {
  return calibrate_from(machine_runner.judge(group), machine_runner, group, settings);
}

void calibrate_newcomers(runner& machine_runner, std::span<benchmark const> group,
                         group_outcomes& outcomes) {
  group_outcomes newcomers(group.size());
  std::vector<outcome*> runs;
  for (std::size_t i = 0; i < group.size(); ++i) {
    for (auto& made : outcomes[i]) {
      if (made.status() == status::calibration_needed) {
        newcomers[i].push_back(made);
        runs.push_back(&made);
      }
    }
  }
  // With no baseline at all, it is more likely the store that is wrong.
  if (runs.empty() ||
      std::ranges::none_of(machine_runner.records().baselines(), [&](auto const& other) {
        return other.newest.lane == runs.front()->result->identity.lane &&
               other.newest.kind != benchmark_kind::machine_test;
      })) {
    return;
  }
  auto run = runs.begin();
  for (auto const& of_benchmark : calibrate_from(
           newcomers, machine_runner, group,
           {.request = {.reason = "new on this lane", .operator_name = "a scheduled run of main"},
           .is_unattended = true})) {
    for (auto const& done : of_benchmark) {
      note_calibration(**run++, done, machine_runner.records());
    }
  }
}

}  // namespace perflane
