#include <algorithm>
#include <chrono>
#include <iterator>
#include <map>
#include <set>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ci/base_checkout.hpp"
#include "ci/job.hpp"
#include "machine/detect.hpp"
#include "runner/plan.hpp"
#include "runner/waiver.hpp"
#include "support/environment.hpp"

namespace perflane::ci {
namespace {

/// HEAD as `ab` takes it. Commands run in a checkout, and workers come from a build.
fs::path head_side(job_setting const& job) {
  bool const runs_only_commands =
      job.configs_were_named &&
      std::ranges::none_of(read_configs(job.configs).configs, needs_build);
  return runs_only_commands ? fs::current_path() : job.build;
}

using outcome_test = bool (*)(outcome const&);

bool was_degraded(outcome const& made) { return made.status() == status::machine_degraded; }

bool was_too_noisy(outcome const& made) {
  return made.status() == status::inconclusive && made.result->paired;
}

/// Whether history cannot tell what is this change's doing, and a pair can. An update, a looser
/// gate or a skip may be main's own.
bool needs_a_pair(outcome const& made) {
  if (!made.result) {
    return !made.is_above_tier && is_incapacity(made.skip->code);
  }
  auto const& judged = made.result->verdict;
  if (made.result->waiver) {
    return false;
  }
  if (judged.status == status::pass) {
    // The configs are compared without a pair, but a command's results bring limits of their own.
    return !judged.loosenings.empty() && made.result->identity.command;
  }
  return judged.status == status::calibration_needed ||
         (judged.may_be_intended() && (judged.follows_update() || !judged.loosenings.empty()));
}

class gate_run {
 public:
  gate_run(job_setting const& job, gate_setting const& gate, lane_result& result)
      : job_{&job}, gate_{&gate}, result_{&result}, records_{job.store, job.notify} {
    auto const note = [&](std::string const& notice) { result.notes.push_back(notice); };
    plan_ = make_plan(gate.origin, detect_label(gate.origin, records_, note));
    plan_.guarded_lane = job.lane;
    plan_.highest_tier = tier_names.parse(job.tier).value();
    plan_.covers_lane = true;
    // Any job of a CI system is a gate, also of one whose pull requests we cannot recognise.
    if (gate.origin.run_source != "local" || !gate.base.empty() || !environment("CI").empty()) {
      plan_.must_compare = !plan_.label && baseline_requirement().value_or(true);
    }
    plan_.due = due_on(detect_machine(worker_catalog{}.probe(), nvml{}), job.lane, records_);
  }

  /// Fails a pull request whose configs loosen the base's gate, unless it has the label.
  void compare_configs(base_checkout const& base) {
    std::vector<config> before;
    std::vector<config> after;
    bool knows_base = true;
    for (auto const& folder : config_folders(job_->configs)) {
      auto const in_base = base.counterpart(folder);
      if (!in_base) {
        knows_base = false;
        result_->notes.push_back(
            fmt::format("Limits were not compared with the base's: `{}` is not in the checkout.",
                        folder.string()));
        continue;
      }
      // A config that HEAD cannot read fails as a test of its own.
      std::ranges::move(read_configs(folder).configs, std::back_inserter(after));
      if (!config_files_in(*in_base).empty()) {
        auto read = read_configs(*in_base);
        std::ranges::move(read.configs, std::back_inserter(before));
        for (auto const& problem : read.problems) {
          result_->notes.push_back("Limits were not compared with the base's: " + problem.message);
        }
      }
    }
    auto const lanes = load_lanes(job_->configs);
    result_->loosened = find_relaxed_limits(before, after, lanes);
    if (!result_->loosened.empty()) {
      fail_without_label("This change loosens the gate.");
    }
    if (knows_base) {
      auto& in_base = plan_.in_base.emplace();
      for (auto const& file : before) {
        auto const its_lanes = lanes.lanes_for(file.gpus, file.gpu_types, file.except_gpu_types);
        if (file.tier <= plan_.highest_tier && std::ranges::count(its_lanes, job_->lane) > 0) {
          in_base.insert(file.benchmark_id);
        }
      }
    }
  }

  /// False if CTest failed for a reason that no verdict holds, such as the wrong lane.
  bool measure() {
    auto const known_problems = result_->problems.size();
    entries_ = through_ctest("");
    if (auto const unfit = tests_that(was_degraded); pause_before_retry(unfit)) {
      for (auto const& pattern : patterns_of(unfit)) {
        for (auto const& again : through_ctest(pattern)) {
          replace(was_degraded, again.made);
        }
      }
    }
    return result_->problems.size() == known_problems;
  }

  void pair_with(base_checkout const& base) {
    auto tests = tests_that(needs_a_pair);
    // A project can drop a whole folder of configs in its CMake code, which only a build shows.
    for (auto const& due : plan_.due) {
      auto const& past = due.baseline;
      if (!job_->project.empty() && plan_.in_base && !plan_.in_base->contains(past.config_id) &&
          !past.tier.empty() && !due.is_muted &&
          std::ranges::count(entries_, past.config_id, &logged_outcome::test) == 0) {
        tests.insert(past.config_id);
      }
    }
    pair(base, tests, needs_a_pair);
    if (auto const noisy = tests_that(was_too_noisy); pause_before_retry(noisy)) {
      pair(base, noisy, was_too_noisy);
    }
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
  [[nodiscard]] std::set<std::string> tests_that(outcome_test holds) const {
    std::set<std::string> tests;
    for (auto const& entry : entries_) {
      if (holds(entry.made)) {
        tests.insert(entry.test);
      }
    }
    return tests;
  }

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

  /// Only an outcome that `is_undecided` gives way, so nothing else gets a second chance, and only
  /// to one that decides. A failure with no earlier outcome, such as a result that only the base
  /// gives, is added.
  void replace(outcome_test is_undecided, outcome later) {
    if (!later.result) {
      return;
    }
    bool const failed = !later.result->success;
    bool is_shown = false;
    for (auto& entry : entries_) {
      bool const decides = later.status() != status::calibration_needed ||
                           entry.made.status() == status::calibration_needed;
      // A command that broke gives one failure under its config's id, in place of all its results.
      if (is_undecided(entry.made) && decides &&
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

  std::vector<logged_outcome> through_ctest(std::string const& pattern) {
    auto done = run_ctest(*job_, pattern);
    for (auto const& problem : done.problems) {
      result_->fail(problem);
    }
    return std::move(done.entries);
  }

  void pair(base_checkout const& base, std::set<std::string> const& tests,
            outcome_test is_undecided) {
    for (auto const& pattern : patterns_of(tests)) {
      std::vector<std::string> arguments{"ab", base.folder(), head_side(*job_), pattern};
      if (job_->configs_were_named) {
        arguments.insert(arguments.end(), {"--configs", job_->configs});
      }
      auto done = run_verb(*job_, arguments, true);
      for (auto& made : done.outcomes) {
        excuse(*made.result, plan_.label, records_.history_of(made.result->identity).mute);
        made.file = records_.append(*made.result);
        replace(is_undecided, made);
      }
      if (done.outcomes.empty() && done.status != exit_status::passed) {
        // A base that does not build would otherwise block the change that mends it.
        fail_without_label("The paired gate could not run; the job's log says why.");
        return;
      }
    }
  }

  job_setting const* job_;
  gate_setting const* gate_;
  lane_result* result_;
  store records_;
  plan plan_;
  std::vector<logged_outcome> entries_;
};

}  // namespace

void run_gate(job_setting const& job, gate_setting const& gate, lane_result& result) {
  if (!fs::exists(job.build / "CTestTestfile.cmake")) {
    throw input_error{
        fmt::format("{} holds no CTest tests; build first, or give --build", job.build.string())};
  }
  gate_run run{job, gate, result};
  std::optional<base_checkout> base;
  if (!gate.base.empty()) {
    run.compare_configs(base.emplace(gate.base, job.build / "ci-base"));
  }
  bool const ran_to_its_end = run.measure();
  if (base) {
    run.pair_with(*base);
  }
  run.conclude(ran_to_its_end);
}

}  // namespace perflane::ci
