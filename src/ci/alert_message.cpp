#include <algorithm>
#include <functional>
#include <tuple>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ci/alert.hpp"
#include "report/causes.hpp"
#include "support/text.hpp"

namespace perflane::ci {
namespace {

constexpr std::size_t most_failures_in_alert = 3;
constexpr std::size_t most_details_in_alert = 2;  // of the job's problems, or of slow commits

std::string what_failed(record const& run) {
  auto const* const worst = worst_comparison(run.verdict);
  if (worst == nullptr || !worst->loss || run.soak || run.verdict.status != status::regression) {
    return slack_code(run.verdict.reason);
  }
  return fmt::format("{} is {:.1f}% worse than its {}", slack_code(worst->metric),
                     100 * worst->loss.value(), worst->baseline ? "baseline" : "limit");
}

void add_failure_lines(record const& run, bool is_new, std::vector<std::string>& lines) {
  lines.push_back(fmt::format("• {}{}: {}, {}", slack_code(run.identity.benchmark_id),
                              is_new ? " (new)" : "", status_names[run.verdict.status],
                              what_failed(run)));
  auto const commits = std::min(run.slow_commits.size(), most_details_in_alert);
  for (auto const& [commit, subject, loss, untested] : std::span{run.slow_commits}.first(commits)) {
    lines.push_back(fmt::format(
        "    Commit {}{} costs {:.1f}%{}", slack_code(commit.substr(0, 12)),
        subject.empty() ? "" : ' ' + slack_code(subject), 100 * loss,
        untested.empty() ? "" : fmt::format(", or one of {} untested before it", untested.size())));
  }
  if (run.explanation && !run.explanation->causes.empty()) {
    auto const& first = run.explanation->causes.front();
    if (auto const share = run.explanation->share_of(first); share > 0.0) {
      lines.push_back(fmt::format("    {:.0f}% of the loss: {} {}", 100 * *share,
                                  slack_code(first.name), slack_code(first.change)));
    }
  }
}

char const* state_in_alert(lane_result const& result) {
  if (result.status == exit_status::passed) {
    return "passes again";
  }
  if (result.outcomes.empty()) {
    return "gave no result";
  }
  return result.status == exit_status::machine_unfit ? "is undecided" : "fails";
}

}  // namespace

std::vector<record const*> failures_of(lane_result const& result) {
  std::vector<record const*> failed;
  for (auto const& made : result.outcomes) {
    if (made.result && made.exit_status(false) != exit_status::passed) {
      failed.push_back(&*made.result);
    }
  }
  std::ranges::stable_sort(failed, std::greater{}, [](record const* run) {
    auto const* const worst = worst_comparison(run->verdict);
    return std::tuple{run->verdict.status == status::wrong_output,
                      exit_status_of(run->verdict.status, false) == exit_status::gate_failed,
                      worst == nullptr ? std::nullopt : worst->loss};
  });
  return failed;
}

std::string alert_message(lane_result const& result, std::span<std::string const> known,
                          alert_setting const& setting) {
  std::vector lines{fmt::format("perflane: lane {} {} on main ({}).", slack_code(result.lane),
                                state_in_alert(result), slack_code(setting.topic))};
  auto const is_new = [&](record const* run) {
    return std::ranges::count(known, failure_key(*run)) == 0;
  };
  auto failed = failures_of(result);
  std::ranges::stable_sort(failed, std::greater{}, is_new);
  auto const failures = std::min(failed.size(), most_failures_in_alert);
  for (auto const* const run : std::span{failed}.first(failures)) {
    add_failure_lines(*run, !known.empty() && is_new(run), lines);
  }
  auto const problems = std::min(result.problems.size(), most_details_in_alert);
  for (auto const& problem : std::span{result.problems}.first(problems)) {
    lines.push_back("• " + slack_code(problem));
  }
  if (auto const more = failed.size() - failures + result.problems.size() - problems; more > 0) {
    lines.push_back(fmt::format("• and {} more", more));
  }
  lines.push_back(slack_link(setting.link, "Logs and artifacts"));
  return trimmed(fmt::to_string(fmt::join(lines, "\n")));
}

}  // namespace perflane::ci
