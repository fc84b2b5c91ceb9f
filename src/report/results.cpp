#include "report/results.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/findings.hpp"
#include "gate/reason.hpp"
#include "record/summary.hpp"
#include "report/best_batch.hpp"
#include "report/table.hpp"
#include "support/picture_note.hpp"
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

std::string remark_on(record const& result, std::string_view label, std::string_view words) {
  return one_line(fmt::format("{}: {}: {}", label, result.identity.benchmark_id, words)) + '\n';
}

std::string warnings_of(record const& result) {
  std::string text;
  for (auto const& warning : result.verdict.warnings) {
    if (result.success || result.verdict.reason.find(warning) == std::string::npos) {
      text += remark_on(result, "warning", warning);
    }
  }
  return text;
}

std::string gains_of(record const& result) {
  std::string text;
  for (auto const& gain : result.verdict.gains) {
    text += remark_on(result, "gain", gain);
  }
  return text;
}

/// A failure's facts, diagnosis, timelines and log.
std::string failure_text(record const& result, std::size_t most_causes) {
  auto text = remark_on(result, result.status_name(), facts_of(result.verdict));
  for (auto const& line : diagnosis_of(result, most_causes)) {
    text += "  " + one_line(line) + '\n';
  }
  for (auto const& file : result.explanation.value_or(explanation{}).timelines) {
    text += "  timeline for ui.perfetto.dev: " + one_line(file) + '\n';
  }
  return text + quoted_log(result.attempts.empty() ? "" : result.attempts.back().log);
}

/// The line of a group's next steps, without those that are in `given` already.
std::string steps_line(failure_group const& group, audience const& reader,
                       std::set<std::string>& given) {
  auto steps = next_steps(group, reader);
  std::erase_if(steps, [&](std::string const& step) { return !given.insert(step).second; });
  return steps.empty() ? "" : one_line(fmt::format("Next: {}", fmt::join(steps, " "))) + '\n';
}

/// Each cause in a paragraph of its own. `results` are the records of `outcomes`.
std::string failures_by_cause(std::span<outcome const> outcomes, std::span<record const> results,
                              audience const& reader) {
  std::vector<fs::path> files;
  for (auto const& made : outcomes) {
    if (made.result) {
      files.push_back(made.file);
    }
  }
  std::string text;
  std::set<std::string> given;
  for (auto const& group : group_failures(results)) {
    text += fmt::format("{}: {} ({})\n", group.is_excused ? "Let through" : "Cause",
                        one_line(group.title), group.extent());
    for (auto const* const result : group.members) {
      auto const& file = files.at(result - results.data());
      text += failure_text(*result, 3);
      text += file.empty() ? "" : fmt::format("  record: {}\n", one_line(file.string()));
    }
    text += steps_line(group, reader, given) + '\n';
  }
  return text;
}

std::string totals_of(std::span<outcome const> outcomes) {
  auto const with_exit = [&](exit_status wanted) {
    return std::ranges::count(outcomes, wanted,
                              [](outcome const& made) { return made.exit_status(false); });
  };
  auto const unless_none = [](char const* label, std::ptrdiff_t count) {
    return count == 0 ? "" : fmt::format(" {}: {}.", label, count);
  };
  auto const passed = std::ranges::count(outcomes, status::pass, &outcome::status);
  auto const new_cohorts =
      std::ranges::count(outcomes, status::calibration_needed, &outcome::status);
  return fmt::format(
      "Passed: {}. Without a baseline: {}. Failed: {}.{}{} Skipped: {}.\n", passed, new_cohorts,
      with_exit(exit_status::gate_failed),
      unless_none("To try again", with_exit(exit_status::machine_unfit)),
      unless_none("Let through", with_exit(exit_status::passed) - passed - new_cohorts),
      with_exit(exit_status::skipped));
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
  if (telemetry.neighbours_percent) {
    add("neighbours_percent", telemetry.neighbours_percent, "");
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

std::string summary_of(std::span<outcome const> outcomes, audience const& reader) {
  auto const results = records_of(outcomes);
  std::string remarks;
  std::string gains;
  std::string gain_step;
  std::string baseline_step;
  for (auto const& result : results) {
    remarks += warnings_of(result);
    gains += gains_of(result);
    if (!result.verdict.gains.empty()) {
      gain_step = step_for_gain(result, reader);
    }
    if (result.verdict.status == status::calibration_needed) {
      baseline_step = step_for_baseline(result, reader);
    }
  }
  for (auto const& sentence : best_batches(results)) {
    remarks += one_line(sentence) + '\n';
  }
  remarks += limits_of_passes(results) + skips_of(outcomes);
  auto const failures = failures_by_cause(outcomes, results, reader);
  auto const as_line = [](std::string const& step) { return step.empty() ? "" : step + '\n'; };
  return printable(results_table(results) + remarks +
                   (remarks.empty() || failures.empty() ? "" : "\n") + failures + gains +
                   as_line(gain_step) + totals_of(outcomes) + as_line(baseline_step));
}

std::string details_of(record const& result, std::optional<audience> const& reader) {
  table facts;
  facts.add({"engine", result.identity.engine});
  if (!result.identity.weights.empty()) {
    facts.add({"weights", result.identity.weights});
  }
  facts.add({"check", result.measured.check_detail()});
  for (auto const& [name, note] : result.measured.notes) {
    facts.add({name, is_picture(name, note) ? "in the dashboard" : note});
  }
  add_telemetry_rows(facts, result.measured.telemetry.value_or(telemetry_summary{}));
  auto text = fmt::format("{}{}\n{}{}", results_table({&result, 1}), facts.render(),
                          warnings_of(result), gains_of(result));
  auto const groups = group_failures({&result, 1});
  if (groups.empty()) {
    return printable(text + remark_on(result, result.status_name(), result.verdict.reason));
  }
  std::set<std::string> given;
  return printable(text + failure_text(result, 10) +
                   (reader ? steps_line(groups.front(), *reader, given) : ""));
}

}  // namespace perflane
