#include "report/first_screen.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gate/findings.hpp"
#include "gate/reason.hpp"
#include "record/summary.hpp"
#include "report/markdown.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::size_t row_bytes = 100;
constexpr std::size_t most_groups = 3;
constexpr std::size_t most_members = 3;
constexpr std::size_t most_warnings = 3;

/// The ranks of a summary's parts. A part must not outrank the one that it stands under.
enum screen_rank : int {
  essential,  ///< The first cause with its worst benchmark, and the next step.
  headline,   ///< That benchmark's commit and first kernel, and the gains.
  other_causes,
  first_members,  ///< The other causes' worst benchmarks.
  diagnosis,      ///< The rest of the first diagnosis.
  other_members,
  aside,
};

/// What failed, in few words: for a regression only the metric that lost most.
std::string failure_in_brief(record const& result) {
  auto const* const worst = worst_comparison(result.verdict);
  auto const* const item = worst == nullptr ? nullptr : result.measured.find(worst->metric);
  if (result.verdict.status != status::regression || result.soak || item == nullptr) {
    return facts_of(result.verdict);
  }
  auto const quantity = [&](double value) { return format_quantity(value, item->spec.unit); };
  return fmt::format(
      "{} is {}{}; the limit is {}.", backticked(worst->metric), quantity(worst->value),
      worst->baseline && worst->loss
          ? fmt::format(" against {}, {}", quantity(*worst->baseline), change_in_words(*worst))
          : "",
      quantity(worst->limit));
}

std::string line_about(record const& result, lane_table const& lanes, std::string const& words) {
  return brief_words(fmt::format("{} on {}: {}", backticked(result.identity.benchmark_id),
                                 abridged(lanes.lane_of(summarize(result)), 30), words));
}

void add_group(std::vector<ranked_text>& parts, failure_group const& group, lane_table const& lanes,
               bool is_first) {
  parts.push_back({is_first ? essential : other_causes,
                   fmt::format("\n**{}: {}** ({})\n", group.is_excused ? "Let through" : "Cause",
                               brief_words(group.title), markdown_words(group.extent()))});
  for (std::size_t i = 0; i < std::min(group.members.size(), most_members); ++i) {
    auto const& result = *group.members[i];
    bool const is_worst = is_first && i == 0;
    auto const rank = i > 0 ? other_members : first_members;
    parts.push_back({is_worst ? essential : rank,
                     "- " + line_about(result, lanes, failure_in_brief(result)) + '\n'});
    auto const lines = diagnosis_of(result, 3);
    // The commits and the first kernel, and for the worst of all the rest too.
    auto const leading = std::min<std::size_t>(result.slow_commits.size(), 2) + 1;
    for (std::size_t line = 0; line < lines.size() && (is_worst || line < leading); ++line) {
      auto const own = line < leading ? headline : diagnosis;
      parts.push_back({is_worst ? own : rank, "  - " + brief_words(lines[line]) + '\n'});
    }
  }
}

/// The largest gain of a result, as a fraction.
double gain_of(record const* result) {
  double largest = 0.0;
  for (auto const& made : result->verdict.comparisons) {
    if (made.rule == rule_kind::baseline || made.rule == rule_kind::paired) {
      largest = std::max(largest, -made.loss.value_or(0.0));
    }
  }
  return largest;
}

}  // namespace

std::size_t rendered_rows(std::string_view markdown) {
  std::size_t rows = 0;
  for (auto const& line : split(markdown, '\n')) {
    rows += (line.size() + row_bytes - 1) / row_bytes;
  }
  return rows;
}

std::string fitted(std::span<ranked_text const> parts, std::size_t most_rows) {
  std::vector<std::size_t> chosen(parts.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  std::ranges::stable_sort(chosen, {}, [&](std::size_t i) { return parts[i].rank; });
  std::size_t rows = 0;
  auto const overflow = std::ranges::find_if(chosen, [&](std::size_t i) {
    return (rows += rendered_rows(parts[i].markdown)) > most_rows;
  });
  chosen.erase(overflow, chosen.end());
  std::ranges::sort(chosen);
  std::string text;
  for (auto const i : chosen) {
    text += parts[i].markdown;
  }
  return text;
}

std::string brief_words(std::string_view text) {
  return markdown_words(abridged(text, 2 * row_bytes - 10));
}

std::vector<ranked_text> highlights_of(std::span<record const> results, lane_table const& lanes,
                                       audience const& reader) {
  std::vector<ranked_text> parts;
  auto const groups = group_failures(results);
  for (std::size_t i = 0; i < std::min(groups.size(), most_groups); ++i) {
    add_group(parts, groups[i], lanes, i == 0);
  }
  if (groups.size() > most_groups) {
    parts.push_back({headline, fmt::format("\nThere are {} causes in all.\n", groups.size())});
  }

  std::vector<record const*> gained;
  std::vector<std::string> warned;
  for (auto const& result : results) {
    auto const& judged = result.verdict;
    if (!judged.gains.empty()) {
      gained.push_back(&result);
    }
    if (judged.status == status::pass && !judged.warnings.empty() &&
        warned.size() < most_warnings) {
      warned.push_back(line_about(result, lanes, judged.warnings.front()));
    }
  }
  std::string step;
  if (!gained.empty()) {
    auto const& best = *std::ranges::max(gained, {}, gain_of);
    parts.push_back(
        {headline,
         fmt::format("\n**{}:** {}\n",
                     gained.size() == 1 ? "Gain" : fmt::format("Best of {} gains", gained.size()),
                     line_about(best, lanes, best.verdict.gains.front()))});
    step = step_for_gain(best, reader);
  }
  for (auto const& line : warned) {
    parts.push_back({aside, "\n**Warning:** " + line + '\n'});
  }
  if (!groups.empty()) {
    auto steps = next_steps(groups.front(), reader);
    steps.resize(std::min<std::size_t>(steps.size(), 2));
    step = fmt::to_string(fmt::join(steps, " "));
  }
  if (!step.empty()) {
    parts.push_back(
        {essential, "\n**Next:** " + markdown_words(abridged(step, 5 * row_bytes)) + '\n'});
  }
  return parts;
}

}  // namespace perflane
