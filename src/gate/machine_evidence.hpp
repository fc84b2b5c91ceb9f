#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace perflane {

/// In words, each sign in a run's telemetry that the machine was unfit (docs/gate.md).
///
/// `slowdown` is the run's own, if it failed a limit. The canary is too short to condemn a machine
/// alone, so it counts only where it explains a good part of that.
[[nodiscard]] std::vector<std::string> machine_evidence(json const& telemetry,
                                                        std::span<record const> baseline,
                                                        std::optional<double> min_clock_mhz,
                                                        std::optional<double> slowdown);

}  // namespace perflane
