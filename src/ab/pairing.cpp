#include "ab/pairing.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "gate/loosening.hpp"
#include "gate/machine_checks.hpp"
#include "gate/paired.hpp"
#include "runner/result_set.hpp"

namespace perflane {
namespace {

/// Judges a result that has no partner, by its output check and its static limits.
judgement unpaired(run_result const& result, std::string const& why) {
  auto judged = judge_alone(result);
  if (is_success(judged.status)) {
    judged.reason = why + ", so it was not compared." + sensitivity_of(judged);
  }
  judged.warnings.push_back(why);
  return {result.measured, judged};
}

/// Judges a result that only BASE has. BASE's faults do not count: HEAD may remove a broken
/// benchmark.
judgement left_behind(run_result const& result, std::string const& why) {
  auto made = unpaired(result, why);
  if (!is_success(made.result.status)) {
    made.result.warnings.push_back("in BASE, " + made.result.reason);
    made.result.status = status::calibration_needed;
    made.result.reason = why + ", so it was not compared.";
  }
  made.result.loosenings = {why};
  return made;
}

std::optional<judgement> different_work(run_result const& base, run_result const& head) {
  auto const& before = base.identity.cohort;
  auto const& after = head.identity.cohort;
  // A command that crashed has its config's identity, and not the one that it would have written.
  bool const one_is_unknown =
      base.identity.command.has_value() != head.identity.command.has_value() &&
      (base.measured.is_broken() || head.measured.is_broken());
  if (one_is_unknown || before.recipe_fingerprint == after.recipe_fingerprint) {
    return std::nullopt;
  }
  if (!before.names_same_work(after)) {
    std::string const why = "its variant or version differs between BASE and HEAD";
    auto made = unpaired(head, why);
    made.result.loosenings = {why};
    return made;
  }
  return judgement{
      head.measured,
      {.status = status::recipe_mismatch,
       .reason = "the work differs between BASE and HEAD, and benchmark_version does not. Raise it "
                 "in HEAD's config, or undo the change."}};
}

/// The outcome of a run of `ab`, whose `origin` replaces the result's own.
outcome paired_outcome(run_result const& result, provenance origin, judgement judged,
                       std::span<measurement const> runs = {}) {
  if (origin.is_pull_request() && is_success(judged.result.status) &&
      !judged.result.loosenings.empty()) {
    fail_as_loosened(judged.result, judged.result.loosenings);
  }
  if (origin.run_source == "scheduled_main") {
    origin.run_source = "unknown";  // It would be eligible, and nothing says that HEAD is main.
  }
  run_result const run{result.identity, std::move(origin), now(), judged.reported, result.limits};
  return {.benchmark_id = result_id(run), .result = compose_record(run, judged.result, runs)};
}

/// One process of each side.
struct paired_round {
  std::vector<run_result> base;
  std::vector<run_result> head;
  std::string order;
};

/// Runs the sides in random order, which keeps heat and other drift from favouring one.
paired_round run_round(ab_case const& base, ab_case const& head) {
  if (std::random_device coin; std::bernoulli_distribution{}(coin)) {
    auto before = base.measure();
    return {std::move(before), head.measure(), "base first"};
  }
  auto after = head.measure();
  return {base.measure(), std::move(after), "head first"};
}

/// A result that both sides give.
class paired_result {
 public:
  /// `first` must outlive this object. The indices are those of the result in its two sides.
  paired_result(paired_round const& first, std::size_t in_base, std::size_t in_head)
      : base_{&first.base.at(in_base)},
        head_{&first.head.at(in_head)},
        in_base_{in_base},
        in_head_{in_head} {}

  [[nodiscard]] bool is_open() const { return !judged_; }

  /// Each side's measurements are in the order of the first round's results.
  void add(std::vector<measurement> const& base, std::vector<measurement> const& head,
           std::string const& order, std::optional<double> margin, bool is_last) {
    order_.push_back(order);
    pairs_.push_back({base.at(in_base_), head.at(in_head_)});
    if (result_id(*base_) == result_id(*head_)) {
      judged_ = different_work(*base_, *head_);
    }
    if (!judged_) {
      // BASE's limits, so that a change cannot loosen the gate that judges it.
      judged_ = judge_pairs(pairs_, base_->limits, margin, is_last);
    }
  }

  [[nodiscard]] outcome conclude(provenance const& origin) const {
    auto judged = *judged_;
    if (is_success(judged.result.status)) {
      std::ranges::move(looser_limits(base_->limits, head_->limits),
                        std::back_inserter(judged.result.loosenings));
    }
    // Both sides share the machine's faults, so those explain noise but not a difference.
    if (auto const& telemetry = judged.reported.telemetry) {
      judged.result.machine_evidence =
          machine_evidence(*telemetry, {}, head_->limits.min_clock_mhz, std::nullopt);
      std::ranges::copy(judged.result.machine_evidence, std::back_inserter(judged.result.warnings));
    }
    std::vector<measurement> runs(pairs_.size());
    std::ranges::transform(pairs_, runs.begin(), &measured_pair::head);
    runs.back().log = judged.reported.log;  // The log is BASE's, if that side failed.
    auto made = paired_outcome(*head_, origin, judged, runs);
    made.result->paired = summary();
    return made;
  }

 private:
  [[nodiscard]] paired_summary summary() const {
    paired_summary made{.pairs = pairs_.size(),
                        .order = order_,
                        .base_failed = judged_->base_failed,
                        .base_software_profile = base_->identity.software_profile};
    for (auto const& pair : pairs_) {
      for (auto const& item : pair.base.readings) {
        made.base_values[item.spec.name].push_back(item.value);
      }
    }
    return made;
  }

  run_result const* base_;
  run_result const* head_;
  std::size_t in_base_;
  std::size_t in_head_;
  std::vector<std::string> order_;
  std::vector<measured_pair> pairs_;
  std::optional<judgement> judged_;
};

/// The results that both sides give. Those that only one gives are concluded, into `alone`.
std::vector<paired_result> match_results(paired_round const& first, provenance const& origin,
                                         std::vector<outcome>& alone) {
  if (gave_nothing(first.base) || gave_nothing(first.head)) {
    return {{first, 0, 0}};
  }
  std::vector<paired_result> shared;
  for (std::size_t i = 0; i < first.head.size(); ++i) {
    auto const& result = first.head[i];
    if (auto const partner = std::ranges::find(first.base, result_id(result), result_id);
        partner != first.base.end()) {
      shared.emplace_back(first, partner - first.base.begin(), i);
    } else {
      alone.push_back(paired_outcome(result, origin, unpaired(result, "only HEAD gives it")));
    }
  }
  for (auto result : first.base) {
    auto const id = result_id(result);
    if (is_lost(result.identity, first.head)) {
      auto failure = missing_results_failure({id});
      failure.text.insert(0, "in HEAD, ");
      result.measured = {.failure = failure, .log = first.head.front().measured.log};
      alone.push_back(
          paired_outcome(result, origin, {result.measured, judge(result.measured, {}, {}, {})}));
    } else if (std::ranges::count(first.head, id, result_id) == 0) {
      alone.push_back(paired_outcome(result, origin, left_behind(result, "only BASE gives it")));
    }
  }
  return shared;
}

std::vector<outcome> run_both(ab_case const& base, ab_case const& head,
                              pairing_settings const& settings, provenance const& origin) {
  auto const deadline_s = monotonic_s() + settings.time_limit_s;
  auto const first = run_round(base, head);
  std::vector<outcome> outcomes;
  auto shared = match_results(first, origin, outcomes);
  for (int pairs = 1; std::ranges::any_of(shared, &paired_result::is_open); ++pairs) {
    auto const round = pairs == 1 ? first : run_round(base, head);
    auto const before = aligned_with(first.base, round.base);
    auto const after = aligned_with(first.head, round.head);
    bool const is_last = pairs >= settings.max_pairs || monotonic_s() > deadline_s;
    for (auto& result : shared) {
      if (result.is_open()) {
        result.add(before, after, round.order, settings.margin, is_last);
      }
    }
  }
  for (auto const& result : shared) {
    outcomes.push_back(result.conclude(origin));
  }
  return outcomes;
}

}  // namespace

std::vector<outcome> run_paired(ab_case const* base, ab_case const* head,
                                pairing_settings const& settings, provenance const& origin) {
  // Either side's word is enough, since both sides share the machine.
  bool const tests_machine =
      (base != nullptr && base->is_machine_test) || (head != nullptr && head->is_machine_test);
  auto const why_not = [&](ab_case const* side) -> std::optional<skip> {
    if (side == nullptr) {
      return skip{skip_code::absent, "it has no such benchmark"};
    }
    return tests_machine
               ? skip{skip_code::machine_test, "tests the machine, which both sides share"}
               : side->skip_reason();
  };
  auto const not_in_base = why_not(base);
  auto const not_in_head = why_not(head);
  if (!not_in_base && !not_in_head) {
    return run_both(*base, *head, settings, origin);
  }
  if (not_in_base && not_in_head) {
    return {{.benchmark_id = (head == nullptr ? base : head)->benchmark_id,
             .skip = head == nullptr ? not_in_base : not_in_head}};
  }
  bool const in_head = !not_in_head;
  auto const why = in_head ? fmt::format("only HEAD runs it (BASE: {})", not_in_base->text)
                           : fmt::format("only BASE runs it (HEAD: {})", not_in_head->text);
  std::vector<outcome> outcomes;
  for (auto alone : (in_head ? head : base)->measure()) {
    auto judged = in_head ? unpaired(alone, why) : left_behind(alone, why);
    if (!in_head && is_incapacity(not_in_head->code) && !alone.measured.is_broken()) {
      alone.measured = {.failure = run_failure{failure_code::case_skipped, why}};
      judged = {alone.measured, judge_alone(alone)};
    }
    outcomes.push_back(paired_outcome(alone, origin, judged));
  }
  return outcomes;
}

}  // namespace perflane
