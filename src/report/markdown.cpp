#include "report/markdown.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "record/summary.hpp"
#include "record/verdict.hpp"
#include "report/markdown_text.hpp"
#include "report/metric_rows.hpp"
#include "support/lookup.hpp"

namespace perflane {
namespace {

/// In the order of the page.
enum class standing { failed, undecided, warned, uncalibrated, passed };

struct summary_section {
  char const* heading;
  char const* in_totals;
  bool is_folded;
};
constexpr std::array<summary_section, 5> summary_sections{
    {{"Failed", "failed", false},
     {"To try again", "to try again", false},
     {"Passed with a warning", "passed with a warning", false},
     {"Without a baseline, so only static limits applied", "without a baseline", true},
     {"Passed", "passed", true}}};

constexpr char const* summary_table_head =
    "| Benchmark | Lane | Engine | Status | Metric | Value | Baseline | Limit | Worse by |\n"
    "|---|---|---|---|---|--:|--:|--:|--:|\n";

/// One record's part of its section.
struct summary_entry {
  perflane::standing standing;
  std::string rows;
  std::string remarks;
};

standing standing_of(record const& result, record_summary const& run) {
  auto const verdict = run.verdict();
  if (verdict == status::pass) {
    return value_at(*result.document, {"warnings"}).empty() ? standing::passed : standing::warned;
  }
  if (verdict == status::calibration_needed) {
    return standing::uncalibrated;
  }
  return exit_status_of(verdict, false) == exit_status::machine_unfit ? standing::undecided
                                                                      : standing::failed;
}

std::string table_rows(record const& result, record_summary const& run, std::string const& lane) {
  constexpr auto cell = markdown_place::table_cell;
  auto const weights = result.text("weights");
  auto first = fmt::format(
      "| {} | {} | {} | {} |", markdown_code(run.benchmark_id, cell), markdown_words(lane, cell),
      markdown_words(weights.empty() ? run.engine : run.engine + ", weights " + weights, cell),
      markdown_code(run.status, cell));
  auto metrics = metric_rows(result);
  if (std::ranges::any_of(metrics, [](auto const& metric) { return metric.limit != "-"; })) {
    std::erase_if(metrics, [](auto const& metric) { return metric.limit == "-"; });
  }
  std::ranges::stable_sort(metrics, {}, &metric_row::passed);
  metrics.resize(std::max<std::size_t>(metrics.size(), 1));

  std::string rows;
  for (auto const& metric : metrics) {
    rows +=
        fmt::format("{0} {1} | {2}{3}{2} | {4} | {5} | {6} |\n", std::exchange(first, "| | | | |"),
                    markdown_code(metric.name, cell), metric.passed ? "" : "**",
                    markdown_words(metric.value, cell), markdown_words(metric.baseline, cell),
                    markdown_words(metric.limit, cell), metric.worse_by);
  }
  return rows;
}

summary_entry entry_of(record const& result, lane_table const& lanes) {
  auto const run = summarize(result);
  auto const lane = lanes.lane_of(run);
  summary_entry made{standing_of(result, run), table_rows(result, run, lane)};
  auto const remark = [&](std::string const& words) {
    if (!words.empty()) {
      made.remarks += fmt::format("- {} on {}: {}\n", markdown_code(run.benchmark_id),
                                  markdown_words(lane), markdown_words(words));
    }
  };
  if (made.standing < standing::warned) {
    remark(result.text("comparison_status_reason"));
  }
  for (auto const& warning : value_at(*result.document, {"warnings"})) {
    remark(text_at(warning, {}));
  }
  return made;
}

std::string summary_heading(std::span<record const> results,
                            std::span<summary_entry const> entries) {
  std::vector<std::string> totals;
  for (std::size_t i = 0; i < summary_sections.size(); ++i) {
    if (auto const count =
            std::ranges::count(entries, static_cast<standing>(i), &summary_entry::standing)) {
      totals.push_back(fmt::format("{} {}", count, summary_sections.at(i).in_totals));
    }
  }
  std::set<std::string> commits;
  for (auto const& result : results) {
    commits.insert(result.text("commit_sha").substr(0, 12));
  }
  std::string measured;
  if (commits.size() > 1) {
    measured = fmt::format("\nThe runs are of {} different commits.\n", commits.size());
  } else if (!commits.empty() && !commits.begin()->empty()) {
    measured = fmt::format("\nMeasured at {}.\n", markdown_code(*commits.begin()));
  }
  return fmt::format(
      "### Performance: {}\n{}",
      totals.empty() ? "nothing was measured" : fmt::to_string(fmt::join(totals, ", ")), measured);
}

std::string section_of(std::span<summary_entry const> entries, standing which) {
  std::string rows;
  std::string remarks;
  for (auto const& entry : entries) {
    if (entry.standing == which) {
      rows += entry.rows;
      remarks += entry.remarks;
    }
  }
  if (rows.empty()) {
    return "";
  }
  auto const& section = summary_sections.at(static_cast<std::size_t>(which));
  auto const body = summary_table_head + rows + (remarks.empty() ? "" : '\n' + remarks);
  return section.is_folded ? fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n",
                                         section.heading, body)
                           : fmt::format("\n#### {}\n\n{}", section.heading, body);
}

}  // namespace

std::string markdown_summary(std::span<record const> results, lane_table const& lanes,
                             std::size_t max_bytes) {
  std::vector<summary_entry> entries;
  for (auto const& result : results) {
    entries.push_back(entry_of(result, lanes));
  }
  std::ranges::stable_sort(entries, {}, &summary_entry::standing);
  auto text = summary_heading(results, entries);

  constexpr std::size_t frames_bytes = 1500;  // every section's heading, and the last line
  auto used = text.size() + frames_bytes;
  auto const left_out = std::erase_if(entries, [&](summary_entry const& entry) {
    return (used += entry.rows.size() + entry.remarks.size()) > max_bytes;
  });
  for (std::size_t i = 0; i < summary_sections.size(); ++i) {
    text += section_of(entries, static_cast<standing>(i));
  }
  if (left_out > 0) {
    text += fmt::format("\n{} more did not fit here; the records hold them all.\n", left_out);
  }
  return text;
}

}  // namespace perflane
