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

// These two run last, and settle the plan.

/// Fails when something that was due did not run.
void lane_was_measured(outcome_log const& outcomes);
/// When nothing was compared, fails in a pull request or on scheduled main, and else skips.
void lane_was_compared(outcome_log const& outcomes);

/// Prints what follows CTest's own summary: ours, any problem, and the verdict.
void print_summary(outcome_log const& outcomes, fs::path const& build);

}  // namespace perflane::perf_tests
