#include "ab/pairing.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "gate/machine_evidence.hpp"
#include "record/compose.hpp"
#include "runner/result_set.hpp"

namespace perflane {
namespace {

/// A result with nothing to compare it with. Its output is still checked, and its static limits.
judgement unpaired(saved_result const& result, std::string const& why) {
  auto judged = judge(result.measured, cohort_in(*result.identity), {}, result.limits);
  if (is_success(judged.status)) {
    judged.reason = why + ", so it was not compared." + sensitivity_of(judged);
  }
  judged.warnings.push_back(why);
  return {result.measured, judged};
}

/// What HEAD no longer runs cannot fail it: removing a broken benchmark is a way to mend it.
judgement left_behind(saved_result const& result, std::string const& why) {
  auto made = unpaired(result, why);
  if (!is_success(made.result.status)) {
    made.result.warnings.push_back("in BASE, " + made.result.reason);
    made.result.status = status::calibration_needed;
    made.result.reason = why + ", so it was not compared.";
  }
  return made;
}

std::optional<judgement> different_work(saved_result const& base, saved_result const& head) {
  auto const before = cohort_in(*base.identity);
  auto const after = cohort_in(*head.identity);
  // A command that crashed has its config's identity, and not the one that it would have written.
  bool const one_is_unknown = wrote_its_result(base) != wrote_its_result(head) &&
                              (base.measured.is_broken() || head.measured.is_broken());
  if (one_is_unknown || before.recipe_fingerprint == after.recipe_fingerprint) {
    return std::nullopt;
  }
  if (!before.names_same_work(after)) {
    return unpaired(head, "its variant or version differs between BASE and HEAD");
  }
  return judgement{
      head.measured,
      {.status = status::recipe_mismatch,
       .reason = "the work differs between BASE and HEAD, and benchmark_version does not. Raise it "
                 "in HEAD's config, or undo the change."}};
}

outcome paired_outcome(json const& identity, provenance origin, judgement const& judged,
                       std::span<measurement const> runs = {}) {
  if (origin.run_source == "scheduled_main") {
    origin.run_source = "unknown";  // It would be eligible, and nothing says that HEAD is main.
  }
  auto made = compose_record(identity, origin, judged.standing, judged.result, now(), runs);
  return {.benchmark_id = made.benchmark_id, .result = made};
}

/// One process of each side.
struct paired_round {
  std::vector<saved_result> base;
  std::vector<saved_result> head;
  std::string order;
};

/// Random order keeps heat, and whatever else drifts, from favouring one side.
paired_round run_round(contestant const& base, contestant const& head) {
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
  /// `first` must outlive it. The indices are into its sides.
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
    // Both sides share the machine's faults, so those explain noise but not a difference.
    if (auto const& telemetry = judged.standing.telemetry) {
      judged.result.machine_evidence =
          machine_evidence(*telemetry, {}, head_->limits.min_clock_mhz, std::nullopt);
      std::ranges::copy(judged.result.machine_evidence, std::back_inserter(judged.result.warnings));
    }
    std::vector<measurement> runs(pairs_.size());
    std::ranges::transform(pairs_, runs.begin(), &measured_pair::head);
    runs.back().log = judged.standing.log;  // BASE's, if that side failed.
    return paired_outcome(identity(), origin, judged, runs);
  }

 private:
  /// HEAD's, and how the pairs went.
  [[nodiscard]] json identity() const {
    auto fields = *head_->identity;
    auto& paired = fields["paired"] = {
        {"pairs", pairs_.size()}, {"order", order_}, {"base_values", json::object()}};
    paired["base_failed"] = judged_->base_failed;
    paired["base_software_profile"] = base_->identity->value("software_profile", json{});
    for (auto const& pair : pairs_) {
      for (auto const& metric : pair.base.readings) {
        paired["base_values"][metric.spec.name].push_back(metric.value ? json(*metric.value)
                                                                       : json{});
      }
    }
    return fields;
  }

  saved_result const* base_;
  saved_result const* head_;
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
      alone.push_back(
          paired_outcome(*result.identity, origin, unpaired(result, "only HEAD gives it")));
    }
  }
  for (auto result : first.base) {
    auto const id = result_id(result);
    if (is_lost(*result.identity, first.head)) {
      result.measured = {.failure = "in HEAD, " + loss_of_results({id}),
                         .log = first.head.front().measured.log};
      alone.push_back(paired_outcome(*result.identity, origin,
                                     {result.measured, judge(result.measured, {}, {}, {})}));
    } else if (std::ranges::count(first.head, id, result_id) == 0) {
      alone.push_back(
          paired_outcome(*result.identity, origin, left_behind(result, "only BASE gives it")));
    }
  }
  return shared;
}

std::vector<outcome> run_both(contestant const& base, contestant const& head,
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

std::vector<outcome> run_paired(contestant const* base, contestant const* head,
                                pairing_settings const& settings, provenance const& origin) {
  auto const why_not = [](contestant const* side) {
    return side == nullptr ? "it has no such benchmark" : side->skip_reason();
  };
  auto const not_in_base = why_not(base);
  auto const not_in_head = why_not(head);
  if (not_in_base.empty() && not_in_head.empty()) {
    return run_both(*base, *head, settings, origin);
  }
  if (!not_in_base.empty() && !not_in_head.empty()) {
    return {{.benchmark_id = (head == nullptr ? base : head)->benchmark_id,
             .skip_reason = head == nullptr ? not_in_base : not_in_head}};
  }
  bool const in_head = not_in_head.empty();
  auto const why = in_head ? fmt::format("only HEAD runs it (BASE: {})", not_in_base)
                           : fmt::format("only BASE runs it (HEAD: {})", not_in_head);
  std::vector<outcome> outcomes;
  for (auto const& alone : (in_head ? head : base)->measure()) {
    outcomes.push_back(paired_outcome(*alone.identity, origin,
                                      in_head ? unpaired(alone, why) : left_behind(alone, why)));
  }
  return outcomes;
}

}  // namespace perflane
