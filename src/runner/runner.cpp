#include "runner/runner.hpp"

#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/cohort_change.hpp"
#include "gate/confirmation.hpp"
#include "machine/detect.hpp"
#include "runner/calibration.hpp"
#include "runner/result_set.hpp"
#include "runner/waiver.hpp"
#include "telemetry/source.hpp"

namespace perflane {
namespace {

void fail_for_the_store(verdict& judged, std::string const& problem) {
  judged.reason = (is_success(judged.status) ? "" : judged.reason + " Also, ") + problem;
  // No mute may cover a wrong output.
  judged.status = judged.status == status::wrong_output ? judged.status : status::infra_error;
}

/// Judges one result against the store's history, and makes its record. A store that cannot be read
/// or written makes the record an INFRA_ERROR that still holds the measurement.
class assessment {
 public:
  /// The store must outlive this object. `known` is the run's record, if it may be stored already:
  /// the run is then neither its own baseline nor saved again.
  assessment(store const& records, run_result run, record const* known = nullptr)
      : records_{&records}, run_{std::move(run)} {
    try {
      history_ = records.history_of(run_.identity, run_.origin, known);
      is_stored_ = known != nullptr && records.holds(*known);
    } catch (std::system_error const& error) {
      store_error_ = error.what();
    }
  }

  [[nodiscard]] std::span<record const> history() const noexcept { return history_.records; }

  [[nodiscard]] outcome conclude(judgement judged, std::span<measurement const> attempts,
                                 instant time, bool save,
                                 std::optional<waiver_note> const& label = {}) const {
    auto& result = judged.result;
    name_update(result, run_.identity, judged.reported, {history(), run_.identity.cohort});
    if (!history_.damage.empty()) {
      fail_for_the_store(result, history_.damage + '.');
    }
    run_result const run{run_.identity, run_.origin, time, judged.reported, run_.limits};
    outcome made{.benchmark_id = run.identity.benchmark_id,
                 .result = compose_record(run, result, attempts)};
    excuse(*made.result, label, history_.mute);
    if (save && made.result->is_trusted()) {
      made.result->sequence = history_.next_sequence;
      made.result->batch = made.result->eligible ? history_.batch : "";
    }
    auto store_error = store_error_;
    try {
      if (save && !is_stored_ && store_error.empty()) {
        made.file = records_->append(*made.result);
      }
    } catch (std::system_error const& error) {
      store_error = error.what();
    }
    if (!store_error.empty()) {
      fail_for_the_store(result,
                         fmt::format("the store {} cannot be used: {}. Mend it, or choose another "
                                     "with --store or PERFLANE_STORE.",
                                     records_->folder().string(), store_error));
      made.result = compose_record(run, result, attempts);
    }
    return made;
  }

 private:
  store const* records_;
  run_result run_;
  perflane::history history_;
  bool is_stored_ = false;
  std::string store_error_;
};

}  // namespace

runner::runner(lane_table lanes, worker_catalog const& workers, fs::path const& store_folder,
               notifier notify, provenance origin)
    : lanes_{std::move(lanes)},
      notify_{std::move(notify)},
      store_{store_folder, notify_},
      highest_tier_{chosen_tier()},
      origin_{std::move(origin)},
      label_{detect_label(origin_, store_, notify_)},
      here_{detect_machine(workers.probe(), nvml_)} {
  static_cast<void>(wanted_sensor_source());  // A bad value stops the run before it starts.
}

plan runner::planned() const {
  auto made = make_plan(origin_, label_);
  made.due = due_on(here_, lanes_.lane_of(here_), store_);
  return made;
}

std::optional<skip> runner::why_not_now(benchmark const& item) {
  refresh_free_memory(here_, nvml_);
  return skip_reason(item, here_, highest_tier_);
}

std::optional<skip> runner::why_no_room(benchmark const& item) {
  refresh_free_memory(here_, nvml_);
  return skip_for_memory(item, here_);
}

std::vector<run_result> runner::measure_once(benchmark const& item, attempt_kind kind) const {
  auto results = measure(item, here_, lanes_, nvml_, kind);
  for (auto& result : results) {
    result.origin = origin_;
    result.time = now();
  }
  return results;
}

std::vector<outcome> runner::judge_and_confirm(benchmark const& item,
                                               std::span<run_result const> first) const {
  std::vector<assessment> pending;
  std::vector<std::vector<measurement>> attempts(first.size());
  std::vector<measurement> latest;
  for (auto const& result : first) {
    pending.emplace_back(store_, result);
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
      if (auto judged = judge_attempts(attempts[i], first[i].identity, pending[i].history(),
                                       first[i].limits)) {
        if (origin_.is_pull_request()) {
          hold_to_baseline_limits(judged->result, judged->reported, first[i].identity,
                                  pending[i].history(), first[i].limits);
        }
        outcomes[i] = pending[i].conclude(*judged, attempts[i], now(), true, label_);
      } else {
        slow.push_back(result_id(first[i]));
      }
    }
    if (slow.empty()) {
      return outcomes;
    }
    notify_(fmt::format("{} looks slow; measuring it again", fmt::join(slow, ", ")));
    latest = aligned_with(first, measure_once(item, attempt_kind::confirmation));
  }
}

std::vector<outcome> runner::run(benchmark const& item) {
  auto outcomes = judge(item);
  if (origin_.is_scheduled_main()) {
    calibrate_newcomers(*this, item, outcomes);
  }
  return outcomes;
}

std::vector<outcome> runner::judge(benchmark const& item) {
  auto skipped = outcome_so_far(item, here_, highest_tier_);
  if (skipped.skip) {
    return {skipped};
  }
  auto const held = lock();
  skipped.skip = why_not_now(item);
  if (skipped.skip) {
    return {skipped};
  }

  auto const first = measure_once(item);
  auto const lost = lost_since_baseline(store_, first);
  auto outcomes = judge_and_confirm(item, first);
  if (!lost.empty()) {
    run_result const failed{
        .identity = identity_of(item, here_, lanes_),
        .origin = origin_,
        .measured = {.failure = missing_results_failure(lost), .log = first.front().measured.log},
        .limits = policy_of(item, here_, lanes_)};
    outcomes.push_back(judge_and_confirm(item, {&failed, 1}).front());
  }
  for (auto& made : outcomes) {
    made.gpu_work_was_due = skipped.gpu_work_was_due;
  }
  return outcomes;
}

record record_without_history(run_result const& result) {
  return compose_record(result, judge_alone(result));
}

outcome assess_saved(run_result const& result, store const& records, bool save) {
  // A soak's verdict rests on runs that its record does not hold, so it is not judged again.
  if (auto const& own = result.stored; own && own->soak) {
    return {.benchmark_id = own->identity.benchmark_id,
            .result = own,
            .file = save && !records.holds(*own) ? records.append(*own) : fs::path{}};
  }
  auto const run = record_without_history(result);
  assessment const pending{records, result, &run};
  auto const judged = judge(result.measured, result.identity, pending.history(), result.limits);
  return pending.conclude({result.measured, judged}, {}, result.time, save);
}

}  // namespace perflane
