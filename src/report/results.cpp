#include "report/results.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/findings.hpp"
#include "gate/judge.hpp"
#include "record/summary.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// The loss against the baseline that the row shows, which after a drift is the seeded value.
std::string change_from_baseline(verdict const& judged, metric_summary const& item) {
  for (auto const& made : judged.comparisons) {
    if (made.metric == item.spec.name && made.loss && made.baseline &&
        made.baseline == item.baseline) {
      return change_in_words(made);
    }
  }
  return "-";
}

/// A sample's time says nothing that its rates do not, unless it is judged or stands alone. Its CPU
/// time is shown only where it is judged.
bool is_worth_a_row(record const& result, std::string const& name) {
  auto const& judged = result.verdict;
  auto const others = std::ssize(result.measured.readings) -
                      (result.measured.find(cpu_time_metric) == nullptr ? 1 : 2);
  return (name != cpu_time_metric && (name != "time_s" || others == 0)) ||
         (judged.rules.contains(name) && judged.rules.at(name).gated) ||
         std::ranges::count(judged.comparisons, name, &comparison::metric) > 0;
}

metric_row row_of_metric(metric_summary const& item, verdict const& judged) {
  auto const quantity = [&](std::optional<double> value) {
    return value ? format_quantity(*value, item.spec.unit) : "-";
  };
  return {
      .name = item.spec.name,
      .value = quantity(item.value),
      .share_of_peak = item.share_of_peak ? fmt::format("{:.0f}%", 100 * *item.share_of_peak) : "-",
      .baseline = quantity(item.baseline),
      .limit = quantity(item.limit),
      .change = change_from_baseline(judged, item),
      .has_limit = item.limit.has_value(),
      .passed = item.passed};
}

std::string results_table(std::span<record const> results) {
  table rows;
  rows.add({"BENCHMARK", "STATUS", "METRIC", "VALUE", "PEAK", "BASELINE", "LIMIT", "CHANGE"});
  for (auto const& result : results) {
    auto id = result.identity.benchmark_id;
    auto state = result.status_name();
    for (auto const& row : metric_rows(result)) {
      rows.add({std::exchange(id, ""), std::exchange(state, ""), row.name, row.value,
                row.share_of_peak, row.baseline, row.limit, row.change});
    }
    if (!id.empty()) {
      rows.add({id, state});
    }
  }
  return results.empty() ? "" : rows.render() + '\n';
}

std::string warnings_of(record const& result) {
  std::string text;
  for (auto const& warning : result.verdict.warnings) {
    text += one_line(fmt::format("warning: {}: {}", result.identity.benchmark_id, warning)) + '\n';
  }
  for (auto const& gain : result.verdict.gains) {
    text += one_line(fmt::format("gain: {}: {}", result.identity.benchmark_id, gain)) + '\n';
  }
  return text;
}

std::string verdict_of(record const& result) {
  return one_line(fmt::format("{}: {}: {}", result.status_name(), result.identity.benchmark_id,
                              result.verdict.reason)) +
         '\n' + quoted_log(result.attempts.empty() ? "" : result.attempts.back().log);
}

std::string skips_of(std::span<outcome const> outcomes) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (auto const& made : outcomes) {
    if (!made.result) {
      by_reason[made.skip_text()].push_back(made.benchmark_id);
    }
  }
  std::string text;
  for (auto const& [reason, ids] : by_reason) {
    text += fmt::format("Skipped {}: {}\n", first_and_more(ids), one_line(reason));
  }
  return text;
}

/// Says what the passes are worth, since a pass prints no reason: which of them had no output check
/// (a wrong result may well be a fast one), and how small a slowdown they could have caught.
std::string limits_of_passes(std::span<record const> results) {
  std::vector<std::string> unchecked;
  std::vector<double> percents;
  for (auto const& result : results) {
    if (result.success && !result.measured.check) {
      unchecked.push_back(result.identity.benchmark_id);
    }
    if (result.verdict.status == status::pass && result.verdict.detectable_slowdown) {
      percents.push_back(100 * *result.verdict.detectable_slowdown);
    }
  }
  auto text =
      unchecked.empty() ? "" : "No output check came with " + first_and_more(unchecked) + ".\n";
  if (!percents.empty()) {
    auto const least = fmt::format("{:.1f}%", std::ranges::min(percents));
    auto const most = fmt::format("{:.1f}%", std::ranges::max(percents));
    text += fmt::format("The smallest slowdown that a pass could have caught is {}.\n",
                        least == most ? least : least + " to " + most);
  }
  return text;
}

void add_telemetry_rows(table& facts, telemetry_summary const& telemetry) {
  auto const add = [&](std::string_view label, std::optional<double> value,
                       std::string const& otherwise) {
    facts.add({std::string{label}, value ? format_quantity(*value, "") : otherwise});
  };
  for (auto const& [which, sensed] : telemetry.sensors) {
    bool const is_list = which == sensor::throttle_reasons && sensed.missing_reason.empty();
    add(sensor_names[which], sensed.value,
        is_list ? json(throttle_reason_names(telemetry)).dump() : sensed.missing_reason);
  }
  if (auto const& time = telemetry.throttled) {
    add("throttled_s", time->fault_s, time->missing_reason);
  }
  if (auto const& load = telemetry.other_load) {
    add("other_load_percent", load->value, load->missing_reason);
  }
  if (auto const& host = telemetry.host) {
    add("host_cpu_time_s", host->cpu_time_s, "");
    add("host_other_load_percent", host->other_load_percent, "not measured");
  }
  if (auto const& canary = telemetry.compute_canary) {
    add("canary_compute_s", canary->before_s, "");
  }
  if (auto const& canary = telemetry.memory_canary) {
    add("canary_memory_s", canary->before_s, "");
  }
}

}  // namespace

std::vector<std::string_view> throttle_reason_names(telemetry_summary const& telemetry) {
  std::vector<std::string_view> names;
  for (auto const reason : telemetry.throttle_reasons) {
    names.push_back(throttle_names[reason]);
  }
  return names;
}

std::vector<metric_row> metric_rows(record const& result) {
  auto const valued = summarize(result).metrics;
  auto next = valued.begin();  // The summary has each reading that has a value, in their order.
  std::vector<metric_row> rows;
  for (auto const& item : result.measured.readings) {
    if (item.value) {
      rows.push_back(row_of_metric(*next++, result.verdict));
    } else if (!result.is_fastvideo) {
      rows.push_back({.name = item.spec.name});
    }
  }
  std::erase_if(rows, [&](metric_row const& row) { return !is_worth_a_row(result, row.name); });
  return rows;
}

std::string summary_of(std::span<outcome const> outcomes, std::string_view advice) {
  auto const results = records_of(outcomes);
  std::string remarks;
  for (auto const& made : outcomes) {
    remarks += made.result ? warnings_of(*made.result) : "";
    if (made.result && !made.result->success) {
      remarks += verdict_of(*made.result);
      remarks +=
          made.file.empty() ? "" : fmt::format("  record: {}\n", one_line(made.file.string()));
    }
  }
  if (std::ranges::any_of(results, [](record const& run) { return !run.verdict.gains.empty(); })) {
    remarks += fmt::format("{}\n", advice_on_gain);
  }
  remarks += limits_of_passes(results) + skips_of(outcomes);
  auto const passed = std::ranges::count(outcomes, status::pass, &outcome::status);
  auto const new_cohorts =
      std::ranges::count(outcomes, status::calibration_needed, &outcome::status);
  auto const undecided =
      std::ranges::count(outcomes, exit_status::machine_unfit,
                         [](outcome const& made) { return made.exit_status(false); });
  return printable(
      fmt::format("{}{}Passed: {}. Without a baseline: {}. Failed: {}.{} Skipped: {}.\n{}",
                  results_table(results), remarks, passed, new_cohorts,
                  std::ssize(results) - passed - new_cohorts - undecided,
                  undecided == 0 ? "" : fmt::format(" To try again: {}.", undecided),
                  outcomes.size() - results.size(), new_cohorts == 0 ? "" : advice));
}

std::string details_of(record const& result) {
  table facts;
  facts.add({"engine", result.identity.engine});
  if (!result.identity.weights.empty()) {
    facts.add({"weights", result.identity.weights});
  }
  facts.add({"check", result.measured.check_detail()});
  for (auto const& [name, note] : result.measured.notes) {
    facts.add({name, note});
  }
  add_telemetry_rows(facts, result.measured.telemetry.value_or(telemetry_summary{}));
  return printable(fmt::format("{}{}\n{}{}", results_table({&result, 1}), facts.render(),
                               warnings_of(result), verdict_of(result)));
}

}  // namespace perflane
