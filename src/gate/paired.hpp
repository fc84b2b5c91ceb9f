#pragma once

#include <optional>
#include <span>

#include "gate/confirmation.hpp"

namespace perflane {

inline constexpr double default_margin = 0.01;
inline constexpr std::size_t fewest_pairs = 3;
/// On a machine with two speeds, HEAD has the slow one and BASE the fast in a quarter of all pairs.
/// Nine such pairs in a row come once in 260,000 tries.
inline constexpr std::size_t fewest_pairs_to_convict = 9;

/// Two fresh processes, run one after the other.
struct measured_pair {
  measurement base;
  measurement head;
};

/// What pairs have to show, and how many there may be.
struct pair_terms {
  /// The loss that is allowed. Without it, a metric's `threshold_percent`, else default_margin.
  std::optional<double> margin;
  std::size_t least_pairs = fewest_pairs;  ///< For a pass.
  std::size_t most_pairs = 40;
};

/// The verdict on HEAD against BASE, or nothing for "measure another pair"
/// (docs/pairs.md). With `most_pairs` it always answers. A pure function.
[[nodiscard]] std::optional<judgement> judge_pairs(std::span<measured_pair const> pairs,
                                                   policy const& limits, pair_terms const& terms);

}  // namespace perflane
