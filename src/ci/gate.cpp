#include <algorithm>
#include <chrono>
#include <iterator>
#include <map>
#include <set>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ci/job.hpp"
#include "gate/cohort_change.hpp"
#include "runner/result_set.hpp"
#include "runner/suite.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace perflane::ci {
namespace {

std::string git_for_base(std::string const& base, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "git");
  auto const ended = run_process(arguments, std::chrono::minutes{30});
  if (!ended.failure.empty()) {
    throw input_error{fmt::format(
        "--base is \"{}\", and git {} {}: {}\nRun this in a git checkout, and give a folder, or a "
        "revision that is fetched as far back as where HEAD left it.",
        base, arguments.at(1), ended.failure, trimmed(ended.errors))};
  }
  return trimmed(ended.output);
}

/// The code that a change starts from, beside the checkout that holds the working folder.
class base_checkout {
 public:
  /// `base` is a folder with a checkout, or a git revision. For the latter, the commit where HEAD
  /// left it is checked out in `scratch`, which is emptied first. Throws input_error.
  base_checkout(std::string const& base, fs::path const& scratch);

  /// The counterpart of the working folder.
  [[nodiscard]] fs::path const& folder() const noexcept { return folder_; }

  /// Where the base has what HEAD has at this path; nothing if that lies outside the checkout.
  [[nodiscard]] std::optional<fs::path> counterpart(fs::path const& in_head) const;

 private:
  fs::path head_root_;
  fs::path root_;
  fs::path folder_;
};

base_checkout::base_checkout(std::string const& base, fs::path const& scratch)
    : head_root_{git_for_base(base, {"rev-parse", "--show-toplevel"})} {
  // A branch may share its name with a folder of the project, so only a checkout counts as one.
  if (fs::exists(fs::path{base} / ".git")) {
    root_ = fs::canonical(base);
  } else {
    root_ = fs::absolute(scratch);
    auto const commit = git_for_base(base, {"merge-base", "--end-of-options", "HEAD", base});
    fs::remove_all(root_);
    git_for_base(base, {"worktree", "add", "--force", "--detach", root_, commit});
  }
  folder_ = counterpart(fs::current_path()).value_or(root_);
}

std::optional<fs::path> base_checkout::counterpart(fs::path const& in_head) const {
  auto const inside = fs::weakly_canonical(in_head).lexically_relative(head_root_);
  if (inside.empty() || *inside.begin() == "..") {
    return std::nullopt;
  }
  return inside == "." ? root_ : root_ / inside;
}

/// HEAD as `ab` takes it. Commands run in a checkout, and workers come from a build.
fs::path head_side(job_setting const& job) {
  bool const runs_only_commands =
      job.configs_were_named &&
      std::ranges::none_of(read_configs(job.configs).configs, needs_build);
  return runs_only_commands ? fs::current_path() : job.build;
}

/// A slowdown since a software update may be the update's and not the change's. A pair with the
/// base tells which, as it does for a result that has no baseline at all.
std::optional<status> status_to_act_on(outcome const& made) {
  return made.result && regressed_with_update(*made.result) ? status::calibration_needed
                                                            : made.status();
}

class gate_run {
 public:
  gate_run(job_setting const& job, gate_setting const& gate, lane_result& result)
      : job_{&job}, gate_{&gate}, result_{&result}, records_{job.store, job.notify} {}

  void measure() {
    entries_ = through_ctest({});
    if (auto const unfit = tests_with(status::machine_degraded); pause_before_retry(unfit)) {
      for (auto const& again : through_ctest(unfit)) {
        replace(status::machine_degraded, again.made);
      }
    }
  }

  void pair_with(base_checkout const& base) {
    if (auto const tests = tests_with(status::calibration_needed); !tests.empty()) {
      pair(base, tests, status::calibration_needed);
    }
    if (auto const noisy = tests_with(status::inconclusive); pause_before_retry(noisy)) {
      pair(base, noisy, status::inconclusive);
    }
  }

  void conclude() {
    std::vector<std::string> excused;
    for (auto& made : result_->outcomes = outcomes_of(entries_)) {
      if (gate_->waiver && made.result && is_waivable(*made.result)) {
        made.result = with_waiver(*made.result, *gate_->waiver);
        made.file = records_.append(*made.result);
        excused.push_back(made.benchmark_id);
      } else {
        result_->status = worse(result_->status, made.exit_status(gate_->require_baseline));
      }
    }
    if (gate_->waiver && !excused.empty()) {
      result_->notes.push_back(
          fmt::format("Let through by {}: `{}`. Once this is merged, accept the shift on main.",
                      gate_->waiver->in_words(), fmt::join(excused, "`, `")));
    }
    note_skips();
    if (gate_->require_baseline && !tests_with(status::calibration_needed).empty()) {
      result_->fail("A baseline is required, and some benchmarks have none.");
    }
  }

 private:
  [[nodiscard]] std::set<std::string> tests_with(status verdict) const {
    std::set<std::string> tests;
    for (auto const& entry : entries_) {
      if (status_to_act_on(entry.made) == verdict) {
        tests.insert(entry.test);
      }
    }
    return tests;
  }

  /// A skip has no record, so a benchmark that outgrew the memory would leave the gate unseen.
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

  /// Only a verdict of `undecided` gives way, so nothing that failed gets a second chance. A
  /// failure with no earlier outcome, such as a result that only the base gives, is added.
  void replace(status undecided, outcome const& later) {
    if (!later.result) {
      return;
    }
    bool const failed = !later.result->success;
    bool is_shown = false;
    for (auto& entry : entries_) {
      // A command that broke gives one failure under its config's id, in place of all its results.
      if (status_to_act_on(entry.made) == undecided &&
          (entry.made.benchmark_id == later.benchmark_id ||
           (entry.test == later.benchmark_id && failed))) {
        entry.made = later;
      }
      is_shown = is_shown || entry.made.benchmark_id == later.benchmark_id;
    }
    if (failed && !is_shown) {
      entries_.push_back({config_id_of(*later.result), later});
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

  std::vector<logged_outcome> through_ctest(std::set<std::string> const& tests) {
    auto done = run_ctest(*job_, tests);
    for (auto const& problem : done.problems) {
      result_->fail(problem);
    }
    return std::move(done.entries);
  }

  void pair(base_checkout const& base, std::set<std::string> const& tests, status undecided) {
    std::vector<std::string> arguments{"ab", base.folder(), head_side(*job_), pattern_of(tests)};
    if (job_->configs_were_named) {
      arguments.insert(arguments.end(), {"--configs", job_->configs});
    }
    auto done = run_verb(*job_, arguments);
    for (auto& made : done.outcomes) {
      if (made.result) {
        made.file = records_.append(*made.result);
      }
      replace(undecided, made);
    }
    if (done.outcomes.empty() && done.status != exit_status::passed) {
      auto const* const problem = "The paired gate could not run; the job's log says why.";
      // A base that does not build would otherwise block the change that mends it.
      if (gate_->waiver) {
        result_->notes.push_back(
            fmt::format("{} Let through by {}.", problem, gate_->waiver->in_words()));
      } else {
        result_->fail(problem);
      }
    }
  }

  job_setting const* job_;
  gate_setting const* gate_;
  lane_result* result_;
  store records_;
  std::vector<logged_outcome> entries_;
};

void compare_configs(job_setting const& job, base_checkout const& base, lane_result& result) {
  std::vector<config> before;
  std::vector<config> after;
  for (auto const& folder : config_folders(job.configs)) {
    auto const in_base = base.counterpart(folder);
    if (!in_base) {
      result.notes.push_back(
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
        result.notes.push_back("Limits were not compared with the base's: " + problem.message);
      }
    }
  }
  result.loosened = find_relaxed_limits(before, after, load_lanes(job.configs));
}

}  // namespace

void run_gate(job_setting const& job, gate_setting const& gate, lane_result& result) {
  if (!fs::exists(job.build / "CTestTestfile.cmake")) {
    throw input_error{
        fmt::format("{} holds no CTest tests; build first, or give --build", job.build.string())};
  }
  std::optional<base_checkout> base;
  if (!gate.base.empty()) {
    base.emplace(gate.base, job.build / "ci-base");
    compare_configs(job, *base, result);
  }
  gate_run run{job, gate, result};
  run.measure();
  if (base) {
    run.pair_with(*base);
  }
  run.conclude();
}

}  // namespace perflane::ci
