#include "gate/paired.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/findings.hpp"
#include "gate/loosening.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::size_t least_pairs = 3;
/// The probability outside each end of the interval. It is small because the interval is looked at
/// after every pair.
constexpr double interval_tail = 0.002;
constexpr char const* on_one_side = " is not reported by both sides, so it was not compared";

std::vector<double> values_of(std::span<measured_pair const> pairs,
                              measurement measured_pair::*side, std::string const& name) {
  std::vector<double> values;
  for (auto const& pair : pairs) {
    if (auto const* const metric = (pair.*side).find(name); metric != nullptr && metric->value) {
      values.push_back(*metric->value);
    }
  }
  return values;
}

/// The verdict that ends the comparison if a side crashed, computed wrongly or lacks a reading.
std::optional<judgement> broken_side(measured_pair const& pair, policy limits) {
  limits.static_limits.clear();
  if (auto const result = judge_if_unusable(pair.head, limits)) {
    return judgement{pair.head, {.status = result->status, .reason = "in HEAD, " + result->reason}};
  }
  if (auto const result = judge_if_unusable(pair.base, limits)) {
    auto reported = pair.head;
    reported.log = pair.base.log;
    return judgement{
        .reported = reported,
        .result = {.status = status::infra_error, .reason = "in BASE, " + result->reason},
        .base_failed = true};
  }
  return std::nullopt;
}

/// BASE says what is gated and which way is better, so that a change cannot excuse itself.
metric spec_in_force(measured_pair const& pair, metric const& in_head) {
  auto const* const before = pair.base.find(in_head.name);
  return before == nullptr ? in_head : before->spec;
}

/// Student's interval on the logarithms of the pairs' ratios, as a loss.
comparison compare_pairs(metric const& metric, std::vector<double> const& base,
                         std::vector<double> const& head, double margin) {
  double const sign = worse_sign(metric);
  std::vector<double> logs(base.size());
  // The tiny term gives counts of 0 a ratio: 1 if both are, and a huge one otherwise.
  std::ranges::transform(head, base, logs.begin(), [](double now, double before) {
    return std::log((now + 1e-30) / (before + 1e-30));
  });
  auto const loss_at = [&](double log_ratio) { return sign * std::expm1(log_ratio); };

  comparison made{.metric = metric.name,
                  .rule = rule_kind::paired,
                  .value = median(head),
                  .baseline = median(base),
                  .limit = median(base) * (1 + sign * margin),
                  .loss = loss_at(mean(logs))};
  if (logs.size() >= least_pairs) {
    auto const reach = student_t_bound(interval_tail, logs.size() - 1) * standard_deviation(logs) /
                       std::sqrt(logs.size());
    made.loss_interval = {loss_at(mean(logs) - sign * reach), loss_at(mean(logs) + sign * reach)};
    made.passed = made.loss_interval->low <= margin;
  }
  return made;
}

std::string in_words(comparison const& made, metric const& metric, double margin) {
  return fmt::format(
      "{} is {} against {} in BASE, {:.2f}% {} ({}; margin {:g}%)", made.metric,
      format_quantity(made.value, metric.unit), format_quantity(*made.baseline, metric.unit),
      100 * std::abs(*made.loss), *made.loss < 0 ? "better" : "worse",
      made.loss_interval
          ? fmt::format("the loss is surely {:+.2f}% to {:+.2f}%", 100 * made.loss_interval->low,
                        100 * made.loss_interval->high)
          : "too few pairs for an interval",
      100 * margin);
}

}  // namespace

std::optional<judgement> judge_pairs(std::span<measured_pair const> pairs, policy const& limits,
                                     std::optional<double> margin, bool must_decide) {
  if (auto broken = broken_side(pairs.back(), limits)) {
    return broken;
  }
  judgement made{.reported = pairs.back().head};
  auto& result = made.result;
  if (auto const changes = changed_declarations(pairs.back().base, made.reported, limits);
      !changes.empty()) {
    fail_as_loosened(result, changes);
    result.reason.insert(0, "in HEAD, ");
    return made;
  }
  std::vector<std::string> slower;
  std::vector<std::string> open;
  std::vector<std::string> held;
  for (auto& metric : made.reported.readings) {
    auto const base = values_of(pairs, &measured_pair::base, metric.spec.name);
    auto const head = values_of(pairs, &measured_pair::head, metric.spec.name);
    if (!head.empty()) {
      metric = make_reading(metric.spec, head);
    }
    auto const spec = spec_in_force(pairs.back(), metric.spec);
    auto rule = rule_for(limits, spec);
    if (!rule.gated) {
      continue;
    }
    if (base.size() != pairs.size() || head.size() != pairs.size()) {
      result.warnings.push_back(spec.name + on_one_side);
      continue;
    }
    rule.warn_percent = rule.threshold_percent =
        margin.value_or(override_for(limits, spec).threshold_percent.value_or(default_margin));
    result.rules[spec.name] = rule;
    auto const allowed =
        std::max(rule.threshold_percent, rule.threshold_absolute / std::max(median(base), 1e-30));

    auto const& compared =
        result.comparisons.emplace_back(compare_pairs(spec, base, head, allowed));
    bool const surely_within = compared.loss_interval && compared.loss_interval->high <= allowed;
    (surely_within ? held : (compared.passed ? open : slower))
        .push_back(in_words(compared, spec, allowed));
    if (compared.loss_interval && measures_speed(spec)) {
      auto const detectable = allowed + *compared.loss - compared.loss_interval->low;
      result.detectable_slowdown =
          std::min(detectable, result.detectable_slowdown.value_or(detectable));
    }
  }

  auto const conclude = [&](status outcome, std::vector<std::string> const& facts,
                            std::string_view next) {
    result.status = outcome;
    result.reason = fmt::format("over {} pairs, {}. {}{}", pairs.size(), fmt::join(facts, "; "),
                                next, sensitivity_of(result));
    return made;
  };
  if (!slower.empty()) {
    return conclude(status::regression, slower,
                    "Find the cause in what changed from BASE to HEAD.");
  }
  if (result.comparisons.empty()) {
    return conclude(status::calibration_needed, {"no gated metric is on both sides"},
                    "Nothing was compared.");
  }
  if (open.empty()) {
    return conclude(status::pass, held, "Nothing to do.");
  }
  if (!must_decide) {
    return std::nullopt;
  }
  return conclude(
      status::inconclusive, open,
      "Run again on a quieter machine, or raise --max-pairs, --time-limit or --margin.");
}

}  // namespace perflane
