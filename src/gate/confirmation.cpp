#include "gate/confirmation.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace perflane {
namespace {

bool looks_slow(verdict const& judged) {
  return judged.status == status::regression || judged.status == status::machine_degraded;
}

bool was_compared(verdict const& judged, std::string const& metric) {
  return std::ranges::find(judged.comparisons, metric, &comparison::metric) !=
         judged.comparisons.end();
}

bool failed_on(verdict const& judged, std::string const& metric) {
  return std::ranges::any_of(
      judged.comparisons, [&](auto const& made) { return !made.passed && made.metric == metric; });
}

/// Whether a value is past a static limit, or twice as far from its baseline as is allowed. Noise
/// does not reach so far.
bool is_far_past_limit(comparison const& made) {
  return !made.passed && (!made.baseline || std::abs(made.value - *made.baseline) >
                                                2 * std::abs(made.limit - *made.baseline));
}

/// Returns `newer`, with the readings of `older` where those were within limits or are better.
measurement merged(measurement const& older, verdict const& on_older, measurement newer) {
  for (std::size_t i = 0; i < std::min(older.readings.size(), newer.readings.size()); ++i) {
    auto const& before = older.readings[i];
    auto& after = newer.readings[i];
    bool const is_worse =
        worse_by(before.spec, after.value.value_or(0), before.value.value_or(0)) > 0;
    if (before.value && after.value && was_compared(on_older, before.spec.name) &&
        (is_worse || !failed_on(on_older, before.spec.name))) {
      after = before;
    }
  }
  return newer;
}

}  // namespace

std::optional<judgement> judge_attempts(std::span<measurement const> attempts,
                                        identity const& subject, std::span<record const> history,
                                        policy const& limits) {
  std::optional<judgement> suspect;  // the attempts that were slow on a fit machine
  std::size_t slow = 0;
  std::size_t degraded = 0;
  std::string first_finding;
  for (auto const& attempt : attempts) {
    judgement latest{.reported =
                         suspect ? merged(suspect->reported, suspect->result, attempt) : attempt};
    latest.result = judge(latest.reported, subject, history, limits);
    if (!looks_slow(latest.result)) {
      if (!first_finding.empty()) {
        latest.result.warnings.push_back(
            fmt::format("it took {} attempts; in the first, {}", attempts.size(), first_finding));
      }
      return latest;
    }
    if (first_finding.empty()) {
      first_finding = latest.result.finding;
    }
    if (latest.result.status == status::regression) {
      suspect = latest;
      ++slow;
    } else if (++degraded == 2) {
      return latest;
    }
  }

  if (slow < 2 || (attempts.size() < max_attempts &&
                   std::ranges::none_of(suspect->result.comparisons, is_far_past_limit))) {
    return std::nullopt;
  }
  suspect->result.reason.insert(0, fmt::format("in the best of {} fresh processes, ", slow));
  return suspect;
}

}  // namespace perflane
