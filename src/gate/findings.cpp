#include "gate/findings.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// With fewer, the anchor's own error is too large for a tight limit.
constexpr std::size_t anchors_for_a_tight_limit = 3;

std::vector<std::string> gated_but_absent(record const& past, measurement const& measured) {
  std::vector<std::string> names;
  for (auto const& entry : past.values) {
    bool const was_gated =
        value_at(*past.document, {"regression_thresholds", entry.first, "gated"}) != false;
    if (was_gated && measured.find(entry.first) == nullptr) {
      names.push_back(entry.first);
    }
  }
  return names;
}

}  // namespace

bool measures_speed(metric_spec const& metric) {
  return metric.kind != metric_class::peak_memory && metric.kind != metric_class::count;
}

bool units_conflict(std::string const& one, std::string const& other) {
  return !one.empty() && !other.empty() && one != other;
}

findings::findings(measurement const& measured, baseline const& base, policy const& limits) {
  for (auto const& past : base.records()) {
    result.baseline_timestamps.push_back(past.text("timestamp"));
  }
  for (auto const& metric : measured.readings) {
    examine(metric, base, measured.unit, limits);
  }
  if (!base.records().empty()) {
    for (auto const& name : gated_but_absent(base.records().back(), measured)) {
      result.warnings.push_back(
          name + " is in the baseline but not in this result, so it was not compared");
    }
  }
}

bool findings::broke_static_limit() const {
  return std::ranges::any_of(result.comparisons, [](auto const& made) {
    return !made.passed && is_static_rule(made.rule);
  });
}

bool findings::met_baseline() const {
  return std::ranges::any_of(result.comparisons,
                             [](auto const& made) { return made.rule == baseline_rule; });
}

void findings::examine(reading const& metric, baseline const& base, std::string const& unit,
                       policy const& limits) {
  auto const& spec = metric.spec;
  auto const history = base.noise_on(unit, spec);
  auto const rule = result.rules[spec.name] = limits.rule_for(spec, history);
  auto fixed = limits.static_limits;
  std::erase_if(fixed, [&](auto const& limit) { return limit.metric != spec.name; });
  if (!metric.value) {
    if (rule.gated || !fixed.empty()) {
      // Power is telemetry, and a GPU that has no such sensor is not at fault.
      (spec.needs_power() ? result.warnings : missing)
          .push_back(fmt::format("{} is missing: {}", spec.name, metric.missing_reason));
    }
    return;
  }
  for (auto const& limit : fixed) {
    compare(spec, *metric.value, limit);
  }
  if (!rule.gated) {
    return;
  }
  if (rule.threshold_percent >= 1) {
    result.warnings.push_back(
        fmt::format("threshold_percent of {} allows {:g}%: it is a fraction, so write 0.05 for 5%",
                    spec.name, 100 * rule.threshold_percent));
  }
  auto const rolling = base.median_of(spec.name);
  if (!rolling) {
    if (base.has_values()) {
      result.warnings.push_back(spec.name + " is not in the baseline, so it was not compared");
    }
    return;
  }
  compare(spec, *metric.value, *rolling, rule, baseline_rule);
  if (history.runs >= noise_window / 2 && 2 * history.deviation > rule.threshold_percent &&
      rule.threshold_absolute == 0) {
    result.warnings.push_back(fmt::format(
        "{} deviates by {:.1f}% between runs, so its limit of {:.1f}% will raise false alarms",
        spec.name, 100 * history.deviation, 100 * rule.threshold_percent));
  }
  if (auto const anchor = median_in(base.anchors(), spec.name)) {
    auto wider = limits.rule_for(spec);
    wider.threshold_percent *= 2;
    if (base.anchors().size() >= anchors_for_a_tight_limit) {
      // A card that was slower from its first run has not drifted.
      auto const tight =
          limits.rule_for(spec, {.deviation = history.deviation, .runs = history.runs});
      wider.threshold_percent =
          std::min(wider.threshold_percent,
                   2 * tight.threshold_percent + base.handicap_on_arrival(unit, spec));
    }
    wider.warn_percent = wider.threshold_percent;
    compare(spec, *metric.value, *anchor, wider, drift_rule);
  }
}

void findings::compare(metric_spec const& metric, double value, static_limit const& limit) {
  double const excess = limit.is_minimum ? limit.value - value : value - limit.value;
  bool const passed = excess <= 0;
  (passed ? held : failed)
      .push_back(fmt::format("{} is {}, {} {} of {}", metric.name,
                             format_quantity(value, metric.unit), passed ? "within" : "past",
                             limit.key, format_quantity(limit.value, metric.unit)));
  result.comparisons.push_back(
      {.metric = metric.name,
       .rule = limit.key,
       .value = value,
       .limit = limit.value,
       .passed = passed,
       .loss = limit.value == 0 ? std::nullopt : std::optional{excess / limit.value}});
  if (passed && value > 0 && limit.is_minimum == (metric.better == direction::higher)) {
    note_detectable(metric, -excess / value);
  }
}

void findings::compare(metric_spec const& metric, double value, double base,
                       regression_rule const& rule, char const* rule_name) {
  bool const is_drift = rule_name == std::string_view{drift_rule};
  double const sign = metric.better == direction::lower ? 1.0 : -1.0;
  double const loss = sign * (value - base);
  // Strict and in this form, so that a value at the limit is judged as FastVideo judges it. A
  // count's baseline of 0 has no percentage, which leaves the absolute limit to decide.
  auto const past = [&](double fraction) {
    return loss > rule.threshold_absolute && (base == 0 || loss / std::abs(base) > fraction);
  };
  double const allowed = std::max(std::abs(base) * rule.threshold_percent, rule.threshold_absolute);
  comparison const made{.metric = metric.name,
                        .rule = rule_name,
                        .value = value,
                        .baseline = base,
                        .limit = base + sign * allowed,
                        .passed = !past(rule.threshold_percent),
                        .loss = base == 0 ? std::nullopt : std::optional{loss / std::abs(base)}};
  auto const words =
      fmt::format("{} is {}, {} {} than the {} of {} (limit {})", metric.name,
                  format_quantity(value, metric.unit),
                  made.loss ? fmt::format("{:.1f}%", 100 * std::abs(*made.loss))
                            : format_quantity(std::abs(loss), metric.unit),
                  loss > 0 ? "worse" : "better", is_drift ? "seeded or accepted value" : "baseline",
                  format_quantity(base, metric.unit), format_quantity(made.limit, metric.unit));

  if (!made.passed) {
    // Drift is worth a sentence only where the rolling baseline has hidden it.
    if (!is_drift || result.comparisons.back().passed) {
      failed.push_back(is_drift ? "small losses have added up: " + words : words);
    }
  } else if (!is_drift) {
    held.push_back(words);
    if (past(rule.warn_percent)) {
      result.warnings.push_back(words);
    }
  }
  if (!is_drift && base != 0) {
    note_detectable(metric, allowed / std::abs(base));
  }
  result.comparisons.push_back(made);
}

void findings::note_detectable(metric_spec const& metric, double slowdown) {
  if (measures_speed(metric)) {
    result.detectable_slowdown = std::min(slowdown, result.detectable_slowdown.value_or(slowdown));
  }
}

}  // namespace perflane
