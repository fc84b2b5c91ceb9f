#pragma once

#include <span>

#include "gate/policy.hpp"

namespace perflane {

/// The verdict on a measurement (docs/gate.md). A pure function; `history` is as history::records.
[[nodiscard]] verdict judge(measurement const& measured, identity const& judged,
                            std::span<record const> history, policy const& limits);

/// The verdict on a result with no history: by its output check and its static limits alone.
[[nodiscard]] inline verdict judge_alone(run_result const& run) {
  return judge(run.measured, run.identity, {}, run.limits);
}

/// The verdict on a measurement that cannot be compared with anything, since it failed, gave a
/// wrong output or lacks a reading that `limits` need. Nothing for any other.
[[nodiscard]] std::optional<verdict> judge_if_unusable(measurement const& measured,
                                                       policy const& limits);

/// For a pull request: notes where its limits are looser than those of its baseline's newest
/// record, and fails a run that passes only for that.
void hold_to_baseline_limits(verdict& judged, measurement const& measured, identity const& subject,
                             std::span<record const> history, policy const& limits);

inline constexpr std::string_view advice_on_gain =
    "To lock a gain in, run `perflane baseline accept ID --reason TEXT` on main.";

/// The next step after a pass.
[[nodiscard]] std::string_view advice_on_pass(verdict const& judged);

/// The sentence that ends a reason, with the smallest slowdown that the verdict could have caught.
[[nodiscard]] std::string sensitivity_of(verdict const& judged);

}  // namespace perflane
