#include "gate/findings.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/text.hpp"

namespace perflane {
namespace {

/// With fewer anchors than this, their own error is too large for a tight limit.
constexpr std::size_t anchors_for_a_tight_limit = 3;
/// The widest limit under which a pass needs no pair.
constexpr double widest_earned_limit = 0.03;

}  // namespace

regression_rule drift_rule(baseline const& base, std::string const& machine_id, metric const& spec,
                           policy const& limits, noise history) {
  auto wider = rule_for(limits, spec);
  wider.threshold_percent *= 2;
  if (base.anchors().size() >= anchors_for_a_tight_limit) {
    // A card that was slower from its first run has not drifted.
    history.gap = 0;
    auto const tight = rule_for(limits, spec, history);
    wider.threshold_percent =
        std::min(wider.threshold_percent,
                 2 * tight.threshold_percent + base.handicap_on_arrival(machine_id, spec));
  }
  wider.warn_percent = wider.threshold_percent;
  return wider;
}

bool measures_speed(metric const& spec) {
  return spec.kind != metric_kind::peak_memory && spec.kind != metric_kind::count;
}

std::string change_in_words(comparison const& made) {
  auto const size = [](double loss) { return fmt::format("{:.2f}%", 100 * std::abs(loss)); };
  auto const words = [&](double loss) { return size(loss) + (loss < 0 ? " better" : " worse"); };
  if (!made.loss_interval) {
    return words(made.loss.value());
  }
  auto const [low, high] = *made.loss_interval;
  auto const range = low < 0 && high > 0 ? words(low) + " to " + words(high)
                     : low < 0           ? size(high) + " to " + size(low)
                                         : size(low) + " to " + size(high);
  return fmt::format("{} ({})", words(made.loss.value()), range);
}

void note_gain(verdict& judged, metric const& spec, comparison const& made,
               bool output_was_checked) {
  auto const before = made.baseline.value_or(0.0);
  auto const words =
      fmt::format("{} is {}, {:.1f}% better than {} {}", spec.name,
                  format_quantity(made.value, spec.unit), -100 * made.loss.value_or(-1.0),
                  made.rule == rule_kind::paired ? "BASE's" : "the baseline of",
                  format_quantity(before, spec.unit));
  if (!output_was_checked && measures_speed(spec) &&
      std::max(made.value, before) > 2 * std::min(made.value, before)) {
    judged.is_doubtful = true;
    judged.warnings.push_back(words +
                              ", and nothing checked its output. It may have left work out, so it "
                              "enters no baseline until it is accepted");
  } else {
    judged.gains.push_back(words);
  }
}

findings::findings(measurement const& measured, baseline const& base, policy const& limits)
    : output_was_checked_{measured.output_was_checked()} {
  result.has_earned_limits = true;
  for (auto const* const past : base.records()) {
    result.baseline_timestamps.push_back(past->timestamp());
  }
  for (auto const& item : measured.readings) {
    examine(item, base, measured.machine_id, limits);
  }
  for (auto const& limit : limits.static_limits) {
    if (measured.find(limit.metric) == nullptr) {
      missing.push_back(fmt::format("{} is missing, so {} cannot hold", limit.metric, limit.key));
    }
  }
}

bool findings::met_baseline() const {
  return std::ranges::any_of(result.comparisons,
                             [](auto const& made) { return made.rule == rule_kind::baseline; });
}

void findings::examine(reading const& item, baseline const& base, std::string const& machine_id,
                       policy const& limits) {
  auto const& spec = item.spec;
  auto const history = noise_on(base, machine_id, spec);
  auto const rule = result.rules[spec.name] = rule_for(limits, spec, history);
  auto fixed = limits.static_limits;
  std::erase_if(fixed, [&](auto const& limit) { return limit.metric != spec.name; });
  if (!item.value) {
    if (rule.gated || !fixed.empty()) {
      missing.push_back(fmt::format("{} is missing: {}", spec.name, item.missing_reason));
    }
    return;
  }
  for (auto const& limit : fixed) {
    compare(spec, *item.value, limit);
  }
  if (!rule.gated) {
    return;
  }
  // A machine that is ahead of the baseline can lose its lead unseen.
  result.has_earned_limits =
      result.has_earned_limits && history.is_earned &&
      std::max(rule.threshold_percent, limit_for_noise(history)) - std::min(0.0, history.gap) <=
          widest_earned_limit;
  auto const rolling = base.median_of(spec.name);
  if (!rolling) {
    if (base.has_values()) {
      result.warnings.push_back(spec.name + " is not in the baseline, so it was not compared");
    }
    return;
  }
  compare(spec, *item.value, *rolling, rule, rule_kind::baseline);
  if (history.runs >= noise_window / 2 && 2 * history.deviation > rule.threshold_percent &&
      rule.threshold_absolute == 0) {
    result.warnings.push_back(fmt::format(
        "{} deviates by {:.1f}% between runs, so its limit of {:.1f}% will raise false alarms",
        spec.name, 100 * history.deviation, 100 * rule.threshold_percent));
  }
  if (auto const anchor = median_in(base.anchors(), spec.name)) {
    compare(spec, *item.value, *anchor, drift_rule(base, machine_id, spec, limits, history),
            rule_kind::drift);
  }
}

void findings::compare(metric const& spec, double value, static_limit const& limit) {
  double const excess = limit.is_minimum ? limit.value - value : value - limit.value;
  bool const passed = excess <= 0;
  (passed ? held : failed)
      .push_back(fmt::format("{} is {}, {} {} of {}", spec.name, format_quantity(value, spec.unit),
                             passed ? "within" : "past", limit.key,
                             format_quantity(limit.value, spec.unit)));
  result.comparisons.push_back(
      {.metric = spec.name,
       .rule = rule_kind::static_limit,
       .limit_key = limit.key,
       .value = value,
       .limit = limit.value,
       .passed = passed,
       .loss = limit.value == 0 ? std::nullopt : std::optional{excess / limit.value}});
  if (passed && value > 0 && limit.is_minimum == (spec.direction == better::higher)) {
    note_detectable(spec, -excess / value);
  }
}

void findings::compare(metric const& spec, double value, double base, regression_rule const& rule,
                       rule_kind against) {
  bool const is_drift = against == rule_kind::drift;
  double const loss = worse_by(spec, value, base);
  // Strict and in this form, so that a value at the limit is judged as FastVideo judges it. A
  // count's baseline of 0 has no percentage, which leaves the absolute limit to decide.
  auto const past = [&](double fraction) {
    return loss > rule.threshold_absolute && (base == 0 || loss / std::abs(base) > fraction);
  };
  double const allowed = std::max(std::abs(base) * rule.threshold_percent, rule.threshold_absolute);
  comparison const made{.metric = spec.name,
                        .rule = against,
                        .value = value,
                        .baseline = base,
                        .limit = base + worse_sign(spec) * allowed,
                        .passed = !past(rule.threshold_percent),
                        .loss = base == 0 ? std::nullopt : std::optional{loss / std::abs(base)}};
  auto const words = fmt::format(
      "{} is {}, {} {} than the {} of {} (limit {})", spec.name, format_quantity(value, spec.unit),
      made.loss ? fmt::format("{:.1f}%", 100 * std::abs(*made.loss))
                : format_quantity(std::abs(loss), spec.unit),
      loss < 0 ? "better" : "worse", is_drift ? "seeded or accepted value" : "baseline",
      format_quantity(base, spec.unit), format_quantity(made.limit, spec.unit));

  if (!made.passed) {
    // Drift is worth a sentence only where the rolling baseline has hidden it.
    if (!is_drift || result.comparisons.back().passed) {
      failed.push_back(is_drift ? "small losses have added up: " + words : words);
    }
  } else if (!is_drift) {
    held.push_back(words);
    if (past(rule.warn_percent)) {
      result.warnings.push_back(words);
      result.is_doubtful = true;
    } else if (-loss > allowed) {
      note_gain(result, spec, made, output_was_checked_);
    }
  }
  if (!is_drift && base != 0) {
    note_detectable(spec, allowed / std::abs(base));
  }
  result.comparisons.push_back(made);
}

void findings::note_detectable(metric const& spec, double slowdown) {
  if (measures_speed(spec)) {
    result.detectable_slowdown = std::min(slowdown, result.detectable_slowdown.value_or(slowdown));
  }
}

}  // namespace perflane
