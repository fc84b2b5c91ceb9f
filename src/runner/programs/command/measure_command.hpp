#pragma once

#include <vector>

#include "formats/results.hpp"
#include "runner/measure.hpp"

namespace perflane {

/// Runs a `command` config's program for its warm-ups and samples, with telemetry sampled beside
/// it. There is at least one result. `plain` has the config's identity and limits on this machine.
[[nodiscard]] std::vector<saved_result> measure_command(benchmark const& item,
                                                        saved_result const& plain,
                                                        machine const& here, nvml const& library,
                                                        attempt kind);

}  // namespace perflane
