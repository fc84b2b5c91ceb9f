#pragma once

// When more samples of a process, or more processes of a calibration, could change no verdict.

#include <map>
#include <span>
#include <string>
#include <utility>

#include "record/record.hpp"

namespace perflane {

/// For each metric, the lowest and the highest sample that only repeats what is known already.
using usual_ranges = std::map<std::string, std::pair<double, double>>;

/// The baseline of each gated metric, give or take a quarter of the limit that judges it here. A
/// metric has none if a first sample cannot stand for its median.
[[nodiscard]] usual_ranges usual_for_verdict(std::span<record const> history,
                                             identity const& subject, policy const& limits);

/// The same for a calibration's runs so far, and the tightest limit that they can start with.
[[nodiscard]] usual_ranges usual_for_seed(std::span<record const> runs);

/// Whether a baseline of these runs has limits as tight as more of them could give it.
[[nodiscard]] bool are_enough_seeds(std::span<record const> runs);

}  // namespace perflane
