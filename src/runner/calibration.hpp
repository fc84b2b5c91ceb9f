#pragma once

// Baselines from fresh processes: a first one, or one in place of another.

#include <optional>
#include <string>
#include <vector>

#include "gate/seeding.hpp"
#include "runner/runner.hpp"

namespace perflane {

struct calibration {
  exit_status status = exit_status::passed;
  std::string summary;
  std::vector<record> batch;  ///< The new baseline; empty if there is none.
  outcome last_run;
};

struct calibration_settings {
  baseline_request request;
  std::optional<int> runs{};  ///< Unset: as many as are_enough_seeds() asks for.
  bool only_failed = false;   ///< To accept nothing that passes or is muted.
  bool is_unattended = false;
};

/// Measures a group's benchmarks in fresh processes and, if they agree, stores them as their
/// baselines. Seeding leaves a baseline that exists alone, and accepting seeds where there is none.
/// Gives the calibrations of each benchmark: one, or one for each result of a command.
[[nodiscard]] std::vector<std::vector<calibration>> calibrate(runner& machine_runner,
                                                              std::span<benchmark const> group,
                                                              calibration_settings const& settings);

/// Seeds those of a group's outcomes that lack a baseline, if their lane has others. One that
/// cannot be seeded fails, since it would otherwise pass as new for ever.
void calibrate_newcomers(runner& machine_runner, std::span<benchmark const> group,
                         group_outcomes& outcomes);

}  // namespace perflane
