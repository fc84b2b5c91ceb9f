#pragma once

#include <optional>
#include <span>

#include "gate/judge.hpp"

namespace perflane {

/// A verdict, and the measurement that it is about.
struct judgement {
  /// The attempts as one. A metric that passed has its first reading within limits, and one that
  /// failed its best slow one.
  measurement reported;
  verdict result;
  bool base_failed = false;  ///< In a pair, BASE could not be measured.
};

/// The verdict on the fresh processes of a live run, or nothing for "measure again"
/// (docs/gate.md#confirmation). `slow_runs` is as history::slow_runs. A pure function.
[[nodiscard]] std::optional<judgement> judge_attempts(std::span<measurement const> attempts,
                                                      identity const& subject,
                                                      std::span<record const> history,
                                                      policy const& limits,
                                                      std::size_t slow_runs = 0);

}  // namespace perflane
