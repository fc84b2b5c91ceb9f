#include "runner/pairing.hpp"

#include <random>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "gate/machine_evidence.hpp"
#include "record/compose.hpp"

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
  if (before.recipe_fingerprint == after.recipe_fingerprint) {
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

class paired_run {
 public:
  paired_run(contestant const& base, contestant const& head) : base_{&base}, head_{&head} {}

  judgement decide(pairing_settings const& settings) {
    auto const deadline_s = monotonic_s() + settings.time_limit_s;
    while (true) {
      add_pair();
      if (auto refused = different_work(last_base_, last_head_)) {
        return *refused;
      }
      bool const is_last = std::ssize(pairs_) >= settings.max_pairs || monotonic_s() > deadline_s;
      // BASE's limits, so that a change cannot loosen the gate that judges it.
      if (auto decided = judge_pairs(pairs_, base_->limits, settings.margin, is_last)) {
        return *decided;
      }
    }
  }

  /// HEAD's, and how the pairs went.
  [[nodiscard]] json identity() const {
    auto fields = *last_head_.identity;
    auto& paired = fields["paired"] = {
        {"pairs", pairs_.size()}, {"order", order_}, {"base_values", json::object()}};
    paired["base_software_profile"] = last_base_.identity->value("software_profile", json{});
    for (auto const& pair : pairs_) {
      for (auto const& metric : pair.base.readings) {
        paired["base_values"][metric.spec.name].push_back(metric.value ? json(*metric.value)
                                                                       : json{});
      }
    }
    return fields;
  }

  [[nodiscard]] std::vector<measurement> head_runs() const {
    std::vector<measurement> runs(pairs_.size());
    std::ranges::transform(pairs_, runs.begin(), &measured_pair::head);
    return runs;
  }

 private:
  /// Random order keeps heat, and whatever else drifts, from favouring one side.
  void add_pair() {
    if (std::bernoulli_distribution{}(coin_)) {
      order_.emplace_back("base first");
      last_base_ = base_->measure();
      last_head_ = head_->measure();
    } else {
      order_.emplace_back("head first");
      last_head_ = head_->measure();
      last_base_ = base_->measure();
    }
    pairs_.push_back({last_base_.measured, last_head_.measured});
  }

  contestant const* base_;
  contestant const* head_;
  std::random_device coin_;
  std::vector<std::string> order_;
  std::vector<measured_pair> pairs_;
  saved_result last_base_;
  saved_result last_head_;
};

}  // namespace

outcome run_paired(contestant const* base, contestant const* head, pairing_settings const& settings,
                   provenance const& origin) {
  auto const& named = head == nullptr ? *base : *head;
  outcome made{.benchmark_id = named.benchmark_id};
  auto const why_not = [](contestant const* side) {
    return side == nullptr ? "it has no such benchmark" : side->skip_reason();
  };
  auto const not_in_base = why_not(base);
  auto const not_in_head = why_not(head);
  if (!not_in_base.empty() && !not_in_head.empty()) {
    made.skip_reason = head == nullptr ? not_in_base : not_in_head;
    return made;
  }

  auto const finish = [&](json const& identity, judgement const& judged,
                          std::span<measurement const> runs) {
    auto source = origin;
    if (source.run_source == "scheduled_main") {
      source.run_source = "unknown";  // It would be eligible, and nothing says that HEAD is main.
    }
    made.result = compose_record(identity, source, judged.standing, judged.result, now(), runs);
    return made;
  };
  if (!not_in_base.empty() || !not_in_head.empty()) {
    bool const in_head = not_in_head.empty();
    auto const alone = (in_head ? head : base)->measure();
    auto const why = in_head ? fmt::format("only HEAD runs it (BASE: {})", not_in_base)
                             : fmt::format("only BASE runs it (HEAD: {})", not_in_head);
    return finish(*alone.identity, in_head ? unpaired(alone, why) : left_behind(alone, why), {});
  }

  paired_run pairs{*base, *head};
  auto judged = pairs.decide(settings);
  // Both sides share the machine's faults, so those explain noise but not a difference.
  if (auto const& telemetry = judged.standing.telemetry) {
    judged.result.machine_evidence =
        machine_evidence(*telemetry, {}, head->limits.min_clock_mhz, std::nullopt);
    std::ranges::copy(judged.result.machine_evidence, std::back_inserter(judged.result.warnings));
  }
  return finish(pairs.identity(), judged, pairs.head_runs());
}

}  // namespace perflane
