#pragma once

// Turns the runs of a soak into statistics and findings (docs/machines.md#soak-runs).

#include <cstddef>
#include <span>
#include <vector>

#include "soak/run.hpp"

namespace perflane::soak {

/// Fewer runs cannot be called stable.
inline constexpr std::size_t runs_for_a_verdict = 3;

/// What the analysis needs to know of the soaked benchmark.
struct subject {
  std::vector<metric> metrics;
  policy limits;
  bool uses_gpu = false;
};

/// The counts, statistics and findings of at least one run. A pure function.
[[nodiscard]] soak_summary analyse(std::span<run const> runs, subject const& soaked);

/// Adds a finding in its place, which keeps the gravest first.
void add_finding(soak_summary& summary, finding found);

/// The gravest finding's status; else PASS, or INCONCLUSIVE after too few runs.
[[nodiscard]] status status_of(soak_summary const& summary);

/// The metrics that a soak examines: the gated ones, or else the time of a sample.
[[nodiscard]] std::vector<metric> examined_metrics(subject const& soaked);

// The parts of `analyse` that have files of their own.
void examine_speed(std::span<run const> runs, subject const& soaked, soak_summary& found);
void examine_memory(std::span<run const> runs, subject const& soaked, soak_summary& found);

/// The statistics of a metric, which at least one of the runs measured.
[[nodiscard]] metric_statistics statistics_of(metric const& spec, std::span<run const> runs,
                                              policy const& limits);

}  // namespace perflane::soak
