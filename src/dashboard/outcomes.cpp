#include "dashboard/outcomes.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace perflane::dashboard {
namespace {

constexpr std::size_t causes_in_full = 8;
constexpr std::size_t cause_name_bytes = 200;
constexpr std::size_t reason_bytes = 1000;

/// Whether a metric is further ahead of its baseline than its limit is behind, as in every gain.
/// The limit may be a static one, so only the record can tell for sure.
bool may_hold_gain(record_summary const& run) {
  return std::ranges::any_of(run.metrics, [](metric_summary const& item) {
    return item.baseline && item.limit &&
           worse_by(item.spec, *item.baseline, item.value) >
               worse_by(item.spec, *item.limit, *item.baseline);
  });
}

bool is_regression_or_gain(record_summary const& run) {
  return run.status == status::regression || may_hold_gain(run);
}

json explanation_json(explanation const& made, std::size_t most_causes) {
  if (!made.obstacle.empty()) {
    return {{"obstacle", abridged(made.obstacle, reason_bytes)}};
  }
  auto causes = json::array();
  double unlisted_s = 0.0;
  for (auto const& part : made.causes) {
    if (causes.size() < most_causes) {
      causes.push_back({{"kind", cause_kind_names[part.kind]},
                        {"name", abridged(part.name, cause_name_bytes)},
                        {"change", part.change},
                        {"base_s", short_number(part.base_s)},
                        {"loss_s", short_number(part.loss_s())}});
    } else {
      unlisted_s += part.loss_s();
    }
  }
  return {{"tool", made.tool},
          {"base_s", short_number(made.base_s)},
          {"loss_s", short_number(made.head_s - made.base_s)},
          {"causes", causes},
          {"unlisted", made.causes.size() - causes.size()},
          {"unlisted_s", short_number(unlisted_s)},
          {"unexplained_s", short_number(made.unexplained_s())}};
}

json pair_json(paired_summary const& paired, verdict const& judged) {
  auto intervals = json::array();
  for (auto const& made : judged.comparisons) {
    if (auto const& range = made.loss_interval) {
      intervals.push_back({made.metric, short_number(range->low), short_number(range->high)});
    }
  }
  return {{"count", paired.pairs}, {"base", paired.base_commit}, {"intervals", intervals}};
}

json brief_outcome(record const& run, std::size_t most_causes) {
  auto outcome = json::object();
  if (!run.verdict.gains.empty()) {
    outcome["gained"] = true;
  }
  if (!run.verdict.update.empty() && run.verdict.blame != blame::code) {
    outcome["update"] = run.verdict.update;
  }
  if (run.waiver) {
    outcome["waiver"] = run.waiver->in_words();
  }
  if (run.paired && run.paired->pairs > 0) {
    outcome["pair"] = pair_json(*run.paired, run.verdict);
  }
  if (run.explanation) {
    outcome["explanation"] = explanation_json(*run.explanation, most_causes);
  }
  for (auto const& found : run.slow_commits) {
    outcome["slow_commits"].push_back({{"commit", found.commit},
                                       {"subject", found.subject},
                                       {"loss", short_number(found.loss)},
                                       {"untested", found.untested}});
  }
  return outcome;
}

json full_outcome(record const& run) {
  auto outcome = brief_outcome(run, causes_in_full);
  if (!is_success(run.verdict.status)) {
    outcome["reason"] = abridged(run.verdict.reason, reason_bytes);
  }
  if (run.explanation && !run.explanation->timelines.empty()) {
    outcome["timelines"] = run.explanation->timelines;
  }
  return outcome;
}

}  // namespace

void outcome_collection::add(series_key const& key, series::bookmark const& run) {
  if (is_success(run.listed.status) && !run.listed.is_paired && !may_hold_gain(run.listed)) {
    return;
  }
  latest_.push_back({key, run});
  if (latest_.size() > most_in_full_) {
    if (is_regression_or_gain(latest_.front().run.listed)) {
      open(latest_.front(), extent::brief);
    }
    latest_.pop_front();
  }
}

std::map<series_key, json::array_t> outcome_collection::finish() && {
  for (auto const& waiting : latest_) {
    open(waiting, extent::full);
  }
  return std::move(opened_);
}

void outcome_collection::open(waiting_run const& waiting, extent kept) {
  if (auto const whole = records_.load(waiting.run.listed)) {
    auto outcome = kept == extent::full ? full_outcome(*whole) : brief_outcome(*whole, 1);
    if (!outcome.empty()) {
      outcome["at"] = waiting.run.at;
      opened_[waiting.key].push_back(std::move(outcome));
    }
  }
}

}  // namespace perflane::dashboard
