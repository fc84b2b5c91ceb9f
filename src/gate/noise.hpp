#pragma once

// How much a metric varies with no change to the code, as far as its history shows.

#include "gate/baseline.hpp"

namespace perflane {

/// Back-to-back runs agree far better than those of different days. A history is young until it
/// spans this long.
inline constexpr std::chrono::days age_of_trust{5};

/// Deviations are fractions of the metric's value.
struct noise {
  double deviation = 0.0;  ///< From one process to the next, on one GPU or host.
  std::size_t runs = 0;
  double daily_deviation = 0.0;  ///< From one day's median to the next.
  std::size_t days = 0;
  /// How much worse than the rolling baseline this GPU or host usually is; negative if better.
  double gap = 0.0;
  /// The deviation between machines, where the history has not seen this one. Else 0.
  double machine_deviation = 0.0;
  bool is_untried = false;  ///< The history is young, or has not seen this machine.
  bool is_earned = false;   ///< This machine's own runs are no longer young.
  /// The limit that was in force when the baseline was accepted, if it was.
  std::optional<double> limit_before_accept;
};

/// The noise that a run on one physical GPU or host must expect.
[[nodiscard]] noise noise_on(baseline const& base, std::string const& machine_id,
                             metric const& spec);

/// A metric's deviation from one process to the next. It comes from the steps between successive
/// values, and not their spread: a slow drift must not widen the limit that is there to catch it.
[[nodiscard]] double step_deviation(std::span<double const> values);

}  // namespace perflane
