#include "report/markdown.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/reason.hpp"
#include "report/best_batch.hpp"
#include "report/first_screen.hpp"
#include "report/results.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// The sections of a summary, in their order on the page.
enum class section { failed, undecided, excused, warned, gained, uncalibrated, passed };

struct section_style {
  char const* heading;
  char const* in_totals;
};
constexpr std::array<section_style, 7> section_styles{
    {{"Failed", "failed"},
     {"To try again", "to try again"},
     {"Let through", "let through"},
     {"Passed with a warning", "passed with a warning"},
     {"Gains", "gained"},
     {"Without a baseline, so only static limits applied", "without a baseline"},
     {"Passed", "passed"}}};

constexpr char const* summary_table_head =
    "| Benchmark | Lane | Engine | Status | Metric | Value | Baseline | Limit | Change |\n"
    "|---|---|---|---|---|--:|--:|--:|--:|\n";

// These bound one record's part, so that it cannot push the others out.
constexpr std::size_t max_cell_bytes = 200;
constexpr std::size_t max_remark_bytes = 1000;
constexpr std::size_t max_metric_rows = 20;
constexpr std::size_t max_sweeps = 20;
constexpr std::size_t max_warnings = 5;
constexpr std::size_t max_diagnosis_lines = 8;

/// One record's part of its section.
struct summary_entry {
  section place;
  std::string rows;
  std::string remarks;
};

section section_for(record const& result) {
  auto const& judged = result.verdict;
  if (result.waiver) {
    return section::excused;
  }
  if (judged.status == status::pass) {
    if (!judged.warnings.empty()) {
      return section::warned;
    }
    return judged.gains.empty() ? section::passed : section::gained;
  }
  if (judged.status == status::calibration_needed) {
    return section::uncalibrated;
  }
  return exit_status_of(judged.status, false) == exit_status::machine_unfit ? section::undecided
                                                                            : section::failed;
}

std::string table_rows(record const& result, std::string const& lane) {
  auto const code = [](std::string const& text) {
    return markdown_code(abridged(text, max_cell_bytes), markdown_place::table_cell);
  };
  auto const words = [](std::string const& text) {
    return markdown_words(abridged(text, max_cell_bytes), markdown_place::table_cell);
  };
  auto const& subject = result.identity;
  auto const weights = subject.weights.empty() ? "" : ", weights " + subject.weights;
  auto first = fmt::format("| {} | {} | {} | {} |", code(subject.benchmark_id), words(lane),
                           words(subject.engine + weights), code(result.status_name()));
  auto metrics = metric_rows(result);
  if (std::ranges::any_of(metrics, &metric_row::has_limit)) {
    std::erase_if(metrics, [](auto const& metric) { return !metric.has_limit; });
  }
  std::ranges::stable_sort(metrics, {}, &metric_row::passed);
  auto const count = metrics.size();
  metrics.resize(std::clamp<std::size_t>(count, 1, max_metric_rows));

  std::string rows;
  for (auto const& metric : metrics) {
    rows +=
        fmt::format("{0} {1} | {2}{3}{2} | {4} | {5} | {6} |\n", std::exchange(first, "| | | | |"),
                    code(metric.name), metric.passed ? "" : "**", words(metric.value),
                    words(metric.baseline), words(metric.limit), metric.change);
  }
  if (count > metrics.size()) {
    rows += fmt::format("| | | | | and {} more | | | | |\n", count - metrics.size());
  }
  return rows;
}

/// `steps` are those of a failure's cause, if it is the first to have them.
summary_entry entry_of(record const& result, lane_table const& lanes, std::string const& steps) {
  auto const lane = lanes.lane_of(summarize(result));
  summary_entry made{section_for(result), table_rows(result, lane)};
  auto const remark = [&](std::string const& words) {
    if (!words.empty()) {
      made.remarks += fmt::format(
          "- {} on {}: {}\n", markdown_code(abridged(result.identity.benchmark_id, max_cell_bytes)),
          markdown_words(abridged(lane, max_cell_bytes)),
          markdown_words(abridged(words, max_remark_bytes)));
    }
  };
  if (made.place < section::warned) {
    remark(facts_of(result.verdict));
    auto const lines = diagnosis_of(result, 3);
    std::for_each_n(lines.begin(), std::min(lines.size(), max_diagnosis_lines), [&](auto& line) {
      made.remarks += fmt::format("  - {}\n", markdown_words(abridged(line, max_remark_bytes)));
    });
    if (!steps.empty()) {
      made.remarks +=
          fmt::format("  - Next: {}\n", markdown_words(abridged(steps, max_remark_bytes)));
    }
  }
  remark(fmt::to_string(fmt::join(result.verdict.gains, "; ")));
  auto const& warnings = result.verdict.warnings;
  std::for_each_n(warnings.begin(), std::min(warnings.size(), max_warnings), remark);
  if (warnings.size() > max_warnings) {
    remark(fmt::format("and {} more warning(s)", warnings.size() - max_warnings));
  }
  return made;
}

/// The failures in the order of their causes, and then the rest. The first cause's steps are left
/// out, since they are on the first screen.
std::vector<summary_entry> entries_of(std::span<record const> results, lane_table const& lanes,
                                      audience const& reader) {
  std::vector<summary_entry> entries;
  std::set<std::string> given;
  for (auto const& group : group_failures(results)) {
    auto steps = next_steps(group, reader);
    std::erase_if(steps, [&](std::string const& step) { return !given.insert(step).second; });
    auto words = entries.empty() ? "" : fmt::to_string(fmt::join(steps, " "));
    for (auto const* const result : group.members) {
      entries.push_back(entry_of(*result, lanes, std::exchange(words, "")));
    }
  }
  for (auto const& result : results) {
    if (is_success(result.verdict.status)) {
      entries.push_back(entry_of(result, lanes, ""));
    }
  }
  std::ranges::stable_sort(entries, {}, &summary_entry::place);
  return entries;
}

std::string summary_heading(std::span<record const> results,
                            std::span<summary_entry const> entries) {
  std::vector<std::string> totals;
  for (std::size_t i = 0; i < section_styles.size(); ++i) {
    if (auto const count =
            std::ranges::count(entries, static_cast<section>(i), &summary_entry::place)) {
      totals.push_back(fmt::format("{} {}", count, section_styles.at(i).in_totals));
    }
  }
  std::set<std::string> commits;
  for (auto const& result : results) {
    commits.insert(result.origin.commit.substr(0, 12));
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

std::string section_text(std::span<summary_entry const> entries, section which) {
  std::string rows;
  std::string remarks;
  for (auto const& entry : entries) {
    if (entry.place == which) {
      rows += entry.rows;
      remarks += entry.remarks;
    }
  }
  if (rows.empty()) {
    return "";
  }
  return fmt::format("\n#### {}\n\n{}{}{}{}",
                     section_styles.at(static_cast<std::size_t>(which)).heading, summary_table_head,
                     rows, remarks.empty() ? "" : "\n", remarks);
}

}  // namespace

std::string markdown_summary(std::span<record const> results, lane_table const& lanes,
                             audience const& reader, std::string const& above,
                             std::string const& folded) {
  auto entries = entries_of(results, lanes, reader);
  auto text = above + summary_heading(results, entries);
  auto const rows_left = screen_rows - std::min(rendered_rows(text) + 1, screen_rows);
  text += fitted(highlights_of(results, lanes, reader), rows_left);
  text += "\n<details><summary>Every result</summary>\n" + folded;
  auto const sweeps = best_batches(results);
  std::for_each_n(sweeps.begin(), std::min(sweeps.size(), max_sweeps), [&](auto const& sentence) {
    text += fmt::format("\n{}\n", markdown_words(abridged(sentence, max_remark_bytes)));
  });

  constexpr std::size_t frames_bytes = 1500;  // For the sections' headings and the last line.
  auto used = text.size() + frames_bytes;
  auto const left_out = std::erase_if(entries, [&](summary_entry const& entry) {
    return (used += entry.rows.size() + entry.remarks.size()) > max_comment_bytes;
  });
  for (std::size_t i = 0; i < section_styles.size(); ++i) {
    text += section_text(entries, static_cast<section>(i));
  }
  if (left_out > 0) {
    text += fmt::format("\n{} more did not fit here; the records hold them all.\n", left_out);
  }
  return text + "\n</details>\n";
}

}  // namespace perflane
