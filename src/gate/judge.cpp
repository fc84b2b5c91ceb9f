#include "gate/judge.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/baseline.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// Compares metrics with their limits, and keeps the sentences that the reason is made of.
struct findings {
  verdict result;
  std::vector<std::string> missing;
  std::vector<std::string> failed;
  std::vector<std::string> held;
  bool broke_static_limit = false;
  bool met_baseline = false;

  void add(comparison compared, std::string words) {
    (compared.passed ? held : failed).push_back(std::move(words));
    result.comparisons.push_back(std::move(compared));
  }

  void add_missing(reading const& metric) {
    // Power is telemetry, and a GPU that has no such sensor is not at fault.
    (metric.spec.needs_power() ? result.warnings : missing)
        .push_back(fmt::format("{} is missing: {}", metric.spec.name, metric.missing_reason));
  }

  void compare(metric_spec const& metric, double value, static_limit const& limit) {
    bool const passed = limit.is_minimum ? value >= limit.value : value <= limit.value;
    broke_static_limit = broke_static_limit || !passed;
    add({.metric = metric.name,
         .rule = limit.key,
         .value = value,
         .limit = limit.value,
         .passed = passed},
        fmt::format("{} is {}, {} {} of {}", metric.name, format_quantity(value, metric.unit),
                    passed ? "within" : "past", limit.key,
                    format_quantity(limit.value, metric.unit)));
  }

  void compare(metric_spec const& metric, double value, double base, regression_rule const& rule) {
    double const sign = metric.better == direction::lower ? 1.0 : -1.0;
    double const loss = sign * (value - base);
    // Strict and in this form, so that a value at the limit is judged as FastVideo judges it. A
    // count's baseline of 0 has no percentage, which leaves the absolute limit to decide.
    auto const past = [&](double fraction) {
      return loss > rule.threshold_absolute && (base == 0 || loss / std::abs(base) > fraction);
    };
    double const limit =
        base + sign * std::max(std::abs(base) * rule.threshold_percent, rule.threshold_absolute);
    auto words = fmt::format("{} is {}, {} {} than the baseline of {} (limit {})", metric.name,
                             format_quantity(value, metric.unit),
                             base == 0 ? format_quantity(std::abs(loss), metric.unit)
                                       : fmt::format("{:.1f}%", 100 * std::abs(loss / base)),
                             loss > 0 ? "worse" : "better", format_quantity(base, metric.unit),
                             format_quantity(limit, metric.unit));

    bool const passed = !past(rule.threshold_percent);
    if (passed && past(rule.warn_percent)) {
      result.warnings.push_back(words);
    }
    met_baseline = true;
    add({.metric = metric.name,
         .rule = baseline_rule,
         .value = value,
         .baseline = base,
         .limit = limit,
         .passed = passed},
        std::move(words));
  }

  void examine(reading const& metric, baseline const& base, policy const& limits) {
    auto const& spec = metric.spec;
    auto const rule = result.rules[spec.name] = limits.rule_for(spec);
    auto fixed = limits.static_limits;
    std::erase_if(fixed, [&](auto const& limit) { return limit.metric != spec.name; });
    if (!metric.value) {
      if (rule.gated || !fixed.empty()) {
        add_missing(metric);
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
      result.warnings.push_back(fmt::format(
          "threshold_percent of {} allows {:g}%: it is a fraction, so write 0.05 for 5%", spec.name,
          100 * rule.threshold_percent));
    }
    if (auto const median = base.median_of(spec.name)) {
      compare(spec, *metric.value, *median, rule);
    } else if (base.has_values()) {
      result.warnings.push_back(spec.name + " is not in the baseline, so it was not compared");
    }
  }

  verdict conclude(status outcome, std::vector<std::string> const& facts, std::string_view next) {
    result.status = outcome;
    result.reason =
        facts.empty() ? std::string{next} : fmt::format("{}. {}", fmt::join(facts, "; "), next);
    return result;
  }
};

}  // namespace

verdict judge(measurement const& measured, cohort const& subject, std::span<record const> history,
              policy const& limits) {
  findings found;
  if (measured.check && !measured.check->passed) {
    return found.conclude(status::wrong_output, {"the output is wrong: " + measured.check->detail},
                          "Its time means nothing; mend the workload, or test the machine.");
  }
  if (!measured.failure.empty()) {
    return found.conclude(
        status::infra_error, {measured.failure},
        "Nothing was measured; read the worker's log, and run `perflane doctor`.");
  }

  baseline const base{history, subject};
  for (auto const& past : base.records()) {
    found.result.baseline_timestamps.push_back(past.text("timestamp"));
  }
  for (auto const& metric : measured.readings) {
    found.examine(metric, base, limits);
  }
  if (!found.missing.empty() || std::ranges::none_of(measured.readings, [](auto const& metric) {
        return metric.value.has_value();
      })) {
    return found.conclude(status::infra_error, found.missing,
                          "A missing reading passes no gate; mend the workload's timing.");
  }
  if (auto const* other = conflicting_recipe(history, subject);
      other != nullptr && base.records().empty()) {
    return found.conclude(
        status::recipe_mismatch,
        {fmt::format("the work changed (recipe {:.12}, but {:.12} in the record of {}) and "
                     "benchmark_version is still {}",
                     subject.recipe_fingerprint, other->cohort.recipe_fingerprint,
                     other->text("timestamp"), subject.benchmark_version)},
        "Raise benchmark_version in the config, or undo the change.");
  }
  if (!found.failed.empty()) {
    return found.conclude(
        status::regression, found.failed,
        found.broke_static_limit
            ? "Find the cause; if the change is intended, edit the config's thresholds."
            : "Find the cause; if the change is intended, pass this record to `perflane baseline "
              "accept`.");
  }
  if (found.met_baseline) {
    return found.conclude(status::pass, found.held, "Nothing to do.");
  }
  if (base.has_values() && std::ranges::none_of(found.result.rules, [](auto const& entry) {
        return entry.second.gated;
      })) {
    return found.conclude(status::pass, found.held, "No metric is gated against the baseline.");
  }
  return found.conclude(status::calibration_needed, found.held,
                        base.has_values()
                            ? "The baseline holds none of the gated metrics; pass this record to "
                              "`perflane baseline accept`."
                            : "There is no baseline for this work, hardware and software; make one "
                              "with `perflane calibrate`.");
}

}  // namespace perflane
