#include "soak/report.hpp"

#include <cmath>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/table.hpp"
#include "soak/soak_record.hpp"
#include "support/clock.hpp"
#include "support/text.hpp"

namespace perflane::soak {
namespace {

void add_slopes(std::string const& name, metric_statistics const& statistics, observations& facts) {
  for (auto const& [cause, unit, found] :
       {std::tuple{"temperature", "C", statistics.against_temperature},
        {"clock", "MHz", statistics.against_clock},
        {"time", "s", statistics.against_time}}) {
    if (found) {
      facts.emplace_back(
          fmt::format("against {}", cause),
          fmt::format("{} is {:.2f}% {} at {} than at {}", name, 100 * std::abs(found->slowdown),
                      found->slowdown < 0 ? "faster" : "slower", format_quantity(found->to, unit),
                      format_quantity(found->from, unit)));
    }
  }
}

std::string memory_text(memory_statistics const& memory) {
  auto const growth = [](std::optional<double> bytes, char const* where) {
    return bytes ? fmt::format(", {:+.1f} MB {}", *bytes / 1e6, where) : "";
  };
  return fmt::format("{:.0f} MB{}{}", memory.used_bytes / 1e6,
                     growth(memory.growth_within_bytes, "inside a run"),
                     growth(memory.growth_across_bytes, "across the runs"));
}

void add_counts(soak_summary const& summary, observations& facts) {
  if (auto const& outputs = summary.outputs; outputs && outputs->compared_runs > 0) {
    facts.emplace_back(
        "outputs", fmt::format("{} of {} differ", outputs->differing_runs, outputs->compared_runs));
  }
  auto const& throttled_s = summary.throttled_s;
  if (throttled_s.count(throttled_by_fault) > 0 && throttled_s.count(throttled_by_power_cap) > 0) {
    facts.emplace_back(
        "throttled",
        fmt::format("{:.1f} s by heat or a brake and {:.1f} s by the power cap, of {:.1f} s timed",
                    throttled_s.at(throttled_by_fault), throttled_s.at(throttled_by_power_cap),
                    summary.timed_s.value_or(0.0)));
  }
  std::vector<std::string> errors;
  for (auto const& [kind, count] :
       {std::pair{"corrected", summary.ecc_corrected}, {"uncorrected", summary.ecc_uncorrected}}) {
    if (count) {
      errors.push_back(fmt::format("{:.0f} {}", *count, kind));
    }
  }
  if (!errors.empty()) {
    facts.emplace_back("ECC errors", fmt::format("{}", fmt::join(errors, ", ")));
  }
}

std::string variation_table(ordered_map<metric_statistics> const& metrics) {
  auto const percent = [](std::optional<double> share, int decimals) {
    return share ? fmt::format("{:.{}f}%", 100 * *share, decimals) : "-";
  };
  table rows;
  rows.add(
      {"METRIC", "MEDIAN", "MIN", "MAX", "WITHIN", "BETWEEN", "COULD HOLD", "GATE", "RUNS PAST"});
  for (auto const& [name, own] : metrics) {
    rows.add({name, format_quantity(own.median.value(), own.unit),
              format_quantity(own.min.value(), own.unit),
              format_quantity(own.max.value(), own.unit), percent(own.deviation_within, 2),
              percent(own.deviation_between, 2), percent(own.limit_could_hold, 1),
              percent(own.gate_limit, 1), std::to_string(own.runs_past_limit)});
  }
  return metrics.empty() ? "" : rows.render() + '\n';
}

std::string soak_section(std::string const& benchmark_id, soak_summary const& summary) {
  table facts;
  for (auto const& [label, words] : observations_in(summary)) {
    facts.add({label, words});
  }
  return printable(fmt::format(
      "{}: {}. Runs: {} in {}{}. Failed: {}.\n\n{}{}\n", one_line(benchmark_id), summary.verdict,
      summary.runs.value(), format_duration(summary.duration_s.value()),
      summary.ending == ending_names[ending::finished] ? "" : ", then " + summary.ending,
      summary.failed_runs.value(), variation_table(summary.metrics), facts.render()));
}

}  // namespace

observations observations_in(soak_summary const& summary) {
  observations facts;
  if (auto const first = summary.metrics.find(summary.first_metric);
      first != summary.metrics.end()) {
    add_slopes(first->first, first->second, facts);
  }
  for (auto const which : all_gauges) {
    if (auto const& memory = summary.memory[which]) {
      facts.emplace_back(fmt::format("{} memory", gauge_names[which]), memory_text(*memory));
    }
  }
  add_counts(summary, facts);
  for (auto const& group : summary.failures) {
    facts.emplace_back(fmt::format("failed {}x", group.runs), group.cause);
  }
  for (auto const& words : summary.not_judged) {
    facts.emplace_back("not judged", words);
  }
  return facts;
}

std::string reports_of(std::span<outcome const> outcomes) {
  std::string text;
  for (auto const& made : outcomes) {
    if (made.result && made.result->soak) {
      text += soak_section(made.result->identity.benchmark_id, *made.result->soak);
    }
  }
  return text;
}

}  // namespace perflane::soak
