#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runner/outcome.hpp"

namespace perflane::soak {

/// Pairs of a label and words.
using observations = std::vector<std::pair<std::string, std::string>>;

/// What a soak measured, whether or not it became a finding: slopes, memory, outputs, throttling,
/// ECC errors and failures.
[[nodiscard]] observations observations_in(soak_summary const& summary);

/// The statistics of the outcomes that are soaks, for a terminal. Their findings are in their
/// verdicts.
[[nodiscard]] std::string reports_of(std::span<outcome const> outcomes);

}  // namespace perflane::soak
