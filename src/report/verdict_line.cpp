#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/results.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// Why a run passed, which is not always that it was fast enough.
std::string grounds_for_pass(std::span<record const> results) {
  std::vector<std::string> parts;
  auto const add = [&](char const* words, auto const& holds) {
    if (auto const count = std::ranges::count_if(results, holds); count > 0) {
      parts.push_back(fmt::format("{} {}", count, words));
    }
  };
  add("within limits", [](auto const& run) { return run.verdict.status == status::pass; });
  add("let through", [](auto const& run) { return run.waiver.has_value(); });
  add("not compared for want of a baseline",
      [](auto const& run) { return run.verdict.status == status::calibration_needed; });
  return parts.empty() ? "nothing measured" : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string verdict_line(std::span<outcome const> outcomes, exit_status ending,
                         std::span<std::string const> errors) {
  auto const results = records_of(outcomes);
  if (ending == exit_status::passed) {
    return fmt::format("Verdict: passed, with {}.\n", grounds_for_pass(results));
  }
  std::vector<std::string> causes;
  for (auto const& group : group_failures(results)) {
    if (!group.is_excused) {
      causes.push_back(fmt::format("{} ({})", group.title, group.extent()));
    }
  }
  for (auto const& error : errors) {  // The remedy that follows has been printed.
    auto const sentence = error.substr(0, error.find(". "));
    causes.push_back(abridged(sentence.substr(0, sentence.find_last_not_of('.') + 1), 200));
  }
  constexpr std::size_t most_causes = 3;
  if (auto const count = causes.size(); count > most_causes) {
    causes.resize(most_causes);
    causes.push_back(fmt::format("and {} more", count - most_causes));
  }
  return printable(one_line(fmt::format(
             "Verdict: {}{}{}.", ending == exit_status::machine_unfit ? "undecided" : "failed",
             causes.empty() ? "" : ". Why: ", fmt::join(causes, "; ")))) +
         '\n';
}

}  // namespace perflane
