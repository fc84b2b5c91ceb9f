#pragma once

// The bodies of the lane's tests. They report through GoogleTest, and throw input_error for a bad
// config or variable.

#include <string>

#include "runner/outcome.hpp"

namespace perflane::perf_tests {

/// Runs first: fails when this machine is not in the lane that PERFLANE_LANE names.
void lane_is_right(outcome_log const& outcomes);

/// Measures one benchmark of a config file, and passes, fails or skips by its verdict.
void benchmark_holds(std::string const& benchmark_id, fs::path const& file,
                     std::string const& family, outcome_log const& outcomes,
                     exit_status& on_failure);

/// Runs last: fails when PERFLANE_LANE is set and nothing was measured.
void lane_was_measured(outcome_log const& outcomes);

}  // namespace perflane::perf_tests
