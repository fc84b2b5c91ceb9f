#pragma once

// When more samples of a process, or more processes of a calibration, could change no verdict.

#include <map>
#include <span>
#include <string>
#include <utility>

#include "record/record.hpp"

namespace perflane {

/// The samples that only repeat what is known already.
struct usual_samples {
  std::map<std::string, std::pair<double, double>> ranges;  ///< The lowest and highest, by metric.
  /// Set where the same code is known to start at its median. Other code may slow down after its
  /// first sample, so most of its planned samples must be usual.
  bool one_is_enough = false;
  bool needs_all = false;  ///< No sample may be left out, however well they agree.
};

/// By how much a median may be off: a quarter of its tightest limit, or half of its warning limit.
[[nodiscard]] double negligible_fraction(policy const& limits, metric const& spec);

/// The values around each gated metric's baseline that pass here with no warning.
[[nodiscard]] usual_samples usual_for_verdict(std::span<record const> history,
                                              identity const& subject, policy const& limits);

/// The median of a calibration's runs so far, give or take a quarter of the tightest limit that
/// they can start with.
[[nodiscard]] usual_samples usual_for_seed(std::span<record const> runs);

/// Whether a baseline of these runs has limits as tight as more of them could give it.
[[nodiscard]] bool are_enough_seeds(std::span<record const> runs);

}  // namespace perflane
