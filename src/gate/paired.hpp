#pragma once

#include <optional>
#include <span>

#include "gate/confirmation.hpp"

namespace perflane {

inline constexpr double default_margin = 0.01;

/// Two fresh processes, run one after the other.
struct measured_pair {
  measurement base;
  measurement head;
};

/// The verdict on HEAD against BASE, or nothing for "measure another pair" (docs/gate.md). A pure
/// function. With `must_decide` it always answers, if need be with INCONCLUSIVE.
///
/// A metric's margin is `margin`, else its `threshold_percent` in `limits`, else default_margin.
[[nodiscard]] std::optional<judgement> judge_pairs(std::span<measured_pair const> pairs,
                                                   policy const& limits,
                                                   std::optional<double> margin, bool must_decide);

}  // namespace perflane
