#pragma once

#include <optional>
#include <span>

#include "gate/judge.hpp"

namespace perflane {

inline constexpr std::size_t max_attempts = 3;

/// A verdict, and the measurement that it is about.
struct judgement {
  /// The attempts as one. Each metric has its first reading that was within limits, or else its
  /// best.
  measurement reported;
  verdict result;
  bool base_failed = false;  ///< In a pair, BASE could not be measured.
};

/// The verdict on the fresh processes of a live run, or nothing for "measure again". A metric fails
/// only if it is slow in every attempt: two when it is far past its limit, else three. Attempts on
/// a degraded machine do not count towards that. A pure function.
[[nodiscard]] std::optional<judgement> judge_attempts(std::span<measurement const> attempts,
                                                      identity const& subject,
                                                      std::span<record const> history,
                                                      policy const& limits);

}  // namespace perflane
