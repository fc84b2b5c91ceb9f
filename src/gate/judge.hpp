#pragma once

#include <span>

#include "gate/policy.hpp"

namespace perflane {

/// The verdict on a measurement (docs/gate.md). A pure function; `history` is oldest first.
[[nodiscard]] verdict judge(measurement const& measured, identity const& subject,
                            std::span<record const> history, policy const& limits);

/// The verdict on a result with no history: by its output check and its static limits alone.
[[nodiscard]] inline verdict judge_alone(run_result const& run) {
  return judge(run.measured, run.identity, {}, run.limits);
}

/// The verdict on a measurement that cannot be compared with anything, since it failed, gave a
/// wrong output or lacks a reading that `limits` need. Nothing for any other.
[[nodiscard]] std::optional<verdict> judge_if_unusable(measurement const& measured,
                                                       policy const& limits);

/// The sentence that ends a reason, with the smallest slowdown that the verdict could have caught.
[[nodiscard]] std::string sensitivity_of(verdict const& judged);

}  // namespace perflane
