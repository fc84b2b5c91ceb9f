#include "ci/job.hpp"

#include <algorithm>
#include <exception>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runner/plan.hpp"
#include "support/secrets.hpp"

namespace perflane::ci {
namespace {

/// Whether `step` ran to its end.
bool try_step(lane_result& result, char const* on_failure, std::function<void()> const& step) {
  try {
    step();
    return true;
  } catch (std::exception const& error) {
    bool const is_users = dynamic_cast<input_error const*>(&error) != nullptr;
    result.fail(without_secrets(fmt::format("{}: {}", on_failure, error.what())),
                is_users ? exit_status::bad_input : exit_status::gate_failed);
    return false;
  }
}

/// Takes a verb's outcomes as the job's, and says so if it failed for a reason that they lack.
void take_outcomes(verb_run done, char const* verb, lane_result& result) {
  auto const explained = worst_of(done.outcomes, false);
  if (done.status != explained) {
    result.fail(fmt::format("`perflane {}` did not succeed; the job's log says why.", verb),
                done.status);
  }
  result.status = worse(result.status, explained);
  result.outcomes = std::move(done.outcomes);
}

/// Calibration gives several records of each benchmark, and a summary wants one.
void keep_last_of_each(std::vector<outcome>& outcomes) {
  std::map<std::string, outcome> last;
  for (auto const& made : outcomes) {
    last.insert_or_assign(made.benchmark_id, made);
  }
  outcomes.clear();
  for (auto const& [id, made] : last) {
    outcomes.push_back(made);
  }
}

}  // namespace

lane_result run_job(job_setting const& job, history_setting const& history,
                    std::function<void(lane_result&)> const& work) {
  lane_result result{.lane = job.lane};
  auto const pull = [&] {
    if (history.remote) {
      // What a pull sets aside changes the verdicts, so the summary says it too.
      auto const count = pull_records(
          {job.store, job.notify}, *history.remote,
          [&](auto const& notice) { result.notes.push_back(notice); }, pull_extent::for_verdicts,
          job.lane);
      job.notify(fmt::format("Pulled {} new record(s) from {}.", count, history.remote->name));
    } else {
      result.notes.emplace_back("There is no remote, so no history was pulled or pushed.");
    }
  };
  auto const push = [&] {
    if (history.remote && history.policy != upload_policy::never) {
      auto const done =
          push_records({job.store, job.notify}, *history.remote, history.policy, job.notify);
      job.notify(fmt::format("Pushed {} new record(s) to {}.", done.pushed, history.remote->name));
      if (done.lost_an_accept) {
        result.fail("Another accept reached the remote first, and stands. Run this job again.");
      }
    }
  };
  if (try_step(result, "The history could not be pulled, so nothing was measured", pull)) {
    try_step(result, "The job stopped", [&] { work(result); });
    try_step(result, "The records could not be pushed, and wait in the store for the next job",
             push);
  }
  return result;
}

void change_baselines(job_setting const& job, std::string const& pattern,
                      baseline_request const& request, lane_result& result) {
  bool const seeds = request.change == baseline_change::seed;
  auto arguments = seeds ? std::vector<std::string>{"calibrate"}
                         : std::vector<std::string>{"baseline", "accept", "--only-failed"};
  // The group keeps a pattern from being taken for the name of a file.
  arguments.insert(arguments.end(),
                   {"--reason=" + request.reason, "--operator=" + request.operator_name, "--",
                    seeds ? pattern : fmt::format("(?:{})", pattern)});
  take_outcomes(run_verb(job, arguments, !seeds), seeds ? "calibrate" : "baseline accept", result);
  keep_last_of_each(result.outcomes);
  std::vector<std::string> ids;
  for (auto const& made : result.outcomes) {
    if (made.result->is_anchor()) {
      ids.push_back(made.benchmark_id);
    }
  }
  if (!seeds) {
    for (auto const& error : settle({.guarded_lane = job.lane}, result.outcomes).errors()) {
      result.fail(error);
    }
  }
  result.notes.push_back(
      ids.empty() ? "No baseline changed."
                  : fmt::format("{} by `{}`: `{}`. The reason: {}", seeds ? "Seeded" : "Accepted",
                                request.operator_name, fmt::join(ids, "`, `"), request.reason));
}

void run_soak(job_setting const& job, std::string const& pattern, std::string const& duration,
              lane_result& result) {
  // `run` soaks the configs that ask for it, and measures the tier's long benchmarks only once.
  auto const* const verb = pattern.empty() && duration.empty() ? "run" : "soak";
  std::vector<std::string> arguments{verb, "--", pattern.empty() ? "^soak$" : pattern};
  if (!duration.empty()) {
    arguments.insert(arguments.begin() + 1, "--duration=" + duration);
  }
  take_outcomes(run_verb(job, arguments), verb, result);
}

}  // namespace perflane::ci
