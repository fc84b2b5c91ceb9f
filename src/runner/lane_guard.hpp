#pragma once

// CTest calls a run in which everything skipped a success. `PERFLANE_LANE` names the lane that a
// run is meant to measure, and these give the message to fail with when it did not.

#include <optional>
#include <span>
#include <string>

#include "machine/lanes.hpp"
#include "runner/runner.hpp"

namespace perflane {

[[nodiscard]] bool lane_is_guarded();

/// Throws input_error when the variable names no lane.
[[nodiscard]] std::optional<std::string> wrong_lane(machine const& here, lane_table const& lanes);

/// Host benchmarks alone do not make up for a GPU lane whose GPU work all skipped.
[[nodiscard]] std::optional<std::string> empty_lane(std::span<outcome const> outcomes);

}  // namespace perflane
