#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ab/head_build.hpp"
#include "ab/referee.hpp"
#include "ci/job.hpp"
#include "machine/detect.hpp"
#include "runner/plan.hpp"
#include "runner/waiver.hpp"
#include "store/current.hpp"
#include "support/environment.hpp"

namespace perflane::ci {
namespace {

bool is_undecided(outcome const& made) {
  return made.exit_status(false) == exit_status::machine_unfit &&
         (made.status() == status::machine_degraded || made.result->paired);
}

class gate_run {
 public:
  gate_run(job_setting const& job, gate_setting const& gate, lane_result& result)
      : job_{&job},
        gate_{&gate},
        result_{&result},
        records_{job.store, job.notify},
        base_{chosen_base(gate.origin, job.configs, job.notify)} {
    auto const note = [&](std::string const& notice) { result.notes.push_back(notice); };
    plan_ = make_plan(gate.origin, detect_label(gate.origin, records_, note));
    plan_.guarded_lane = job.lane;
    plan_.highest_tier = tier_names.parse(job.tier).value();
    plan_.covers_lane = true;
    plan_.due = due_on(detect_machine(worker_catalog{}.probe(), nvml{}), job.lane, records_);
    plan_.gaps = gaps_if_readable(records_);
    if (base_) {
      base_->complete(plan_, job.lane, note);
      result.loosened = std::exchange(plan_.relaxed, {});  // The summary lists them.
    }
    if (!result.loosened.empty()) {
      fail_without_label("This change loosens the gate.");
    }
    // Any job of a CI system is a gate, also of one whose pull requests we cannot recognise.
    if (gate.origin.run_source != "local" || base_ || !environment("CI").empty()) {
      plan_.must_compare = !plan_.label && baseline_requirement().value_or(true);
    }
  }

  /// False if the run failed for a reason that no verdict holds, such as the wrong lane.
  bool measure() {
    auto const known_problems = result_->problems.size();
    entries_ = run_tests("");
    std::set<std::string> unfit;
    for (auto const& entry : entries_) {
      if (is_undecided(entry.made)) {
        unfit.insert(entry.test);
      }
    }
    if (pause_before_retry(unfit)) {
      for (auto const& pattern : patterns_of(unfit)) {
        for (auto const& again : run_tests(pattern)) {
          replace_undecided(again.made);
        }
      }
    }
    return result_->problems.size() == known_problems;
  }

  void conclude(bool ran_to_its_end) {
    std::map<std::string, std::vector<std::string>> excused;
    for (auto const& made : result_->outcomes = outcomes_of(entries_)) {
      result_->status = worse(result_->status, made.exit_status(gate_->require_baseline));
      if (made.result && made.result->waiver) {
        excused[made.result->waiver->in_words()].push_back(made.benchmark_id);
      }
    }
    for (auto const& [waiver, ids] : excused) {
      result_->notes.push_back(
          fmt::format("Let through by {}: `{}`.", waiver, fmt::join(ids, "`, `")));
    }
    if (plan_.label && !excused.empty()) {
      result_->notes.emplace_back("Once this is merged, accept the shift on main.");
    }
    note_skips();
    if (gate_->require_baseline &&
        std::ranges::count(result_->outcomes, status::calibration_needed, &outcome::status) > 0) {
      result_->fail("A baseline is required, and some benchmarks have none.");
    }
    if (ran_to_its_end) {
      for (auto const& error : settle(plan_, result_->outcomes).errors()) {
        result_->fail(error);
      }
    }
  }

 private:
  void fail_without_label(std::string_view problem) {
    if (plan_.label) {
      result_->notes.push_back(
          fmt::format("{} Let through by {}.", problem, plan_.label->in_words()));
    } else {
      result_->fail(fmt::format("{} If that is intended, a maintainer adds the label `{}`.",
                                problem, waiver_label));
    }
  }

  void note_skips() {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (auto const& made : result_->outcomes) {
      if (made.skip && !made.is_above_tier) {
        by_reason[made.skip->text].push_back(made.benchmark_id);
      }
    }
    for (auto const& [reason, ids] : by_reason) {
      result_->notes.push_back(fmt::format("Skipped `{}`: {}.", fmt::join(ids, "`, `"), reason));
    }
  }

  /// Only an undecided outcome gives way, so nothing else gets a second chance, and only
  /// to one that decides. A failure with no earlier outcome, such as a result that only the base
  /// gives, is added.
  void replace_undecided(outcome later) {
    if (!later.result) {
      return;
    }
    bool const failed = !later.result->success;
    bool is_shown = false;
    for (auto& entry : entries_) {
      // A command that broke gives one failure under its config's id, in place of all its results.
      if (is_undecided(entry.made) && later.status() != status::calibration_needed &&
          (entry.made.benchmark_id == later.benchmark_id ||
           (entry.test == later.benchmark_id && failed))) {
        later.gpu_work_was_due = entry.made.gpu_work_was_due;
        entry.made = later;
      }
      is_shown = is_shown || entry.made.benchmark_id == later.benchmark_id;
    }
    if (failed && !is_shown) {
      entries_.push_back({later.config_id(), later});
    }
  }

  /// False, at once, if there is nothing to try again.
  bool pause_before_retry(std::set<std::string> const& tests) {
    if (tests.empty()) {
      return false;
    }
    job_->notify(result_->notes.emplace_back(fmt::format(
        "The machine was unfit, so these get one more try: `{}`.", fmt::join(tests, "`, `"))));
    std::this_thread::sleep_for(gate_->retry_pause);
    return true;
  }

  std::vector<logged_outcome> run_tests(std::string const& pattern) {
    auto done = has_only_commands(*job_) ? run_commands(*job_, pattern) : run_ctest(*job_, pattern);
    for (auto const& problem : done.problems) {
      result_->fail(problem);
    }
    return std::move(done.entries);
  }

  job_setting const* job_;
  gate_setting const* gate_;
  lane_result* result_;
  store records_;
  std::optional<base_code> base_;  // The tests build it; holding it keeps it in the cache.
  plan plan_;
  std::vector<logged_outcome> entries_;
};

}  // namespace

void run_gate(job_setting const& job, gate_setting const& gate, lane_result& result) {
  if (!fs::exists(job.build / "CTestTestfile.cmake") && !has_only_commands(job)) {
    throw input_error{
        fmt::format("{} holds no CTest tests; build first, or give --build", job.build.string())};
  }
  update_head(job.notify);
  gate_run run{job, gate, result};
  run.conclude(run.measure());
}

}  // namespace perflane::ci
