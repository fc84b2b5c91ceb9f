#pragma once

// Benchmarks as the profiler sees them. The machine's lock must be held while one runs.

#include "profile/profiler.hpp"
#include "runner/runner.hpp"

namespace perflane {

/// How long each of a process's samples took, with its share of the time between them.
[[nodiscard]] double seconds_per_sample(benchmark const& item, measurement const& measured);

/// The counts for one of many short processes. Processes differ more than one's samples do, so time
/// is better spent on more of them. An output check has done the work once before the first sample.
[[nodiscard]] run_counts brief_counts(run_counts usual, double sample_s);

/// The runner must outlive the result. Unless `sample_s` says how long a sample takes, one plain
/// process finds that out first.
[[nodiscard]] profiled_program profiled(benchmark const& item, runner const& machine_runner,
                                        std::optional<double> sample_s = {});

/// The profile to store with a baseline, of a benchmark that has just measured this.
[[nodiscard]] std::optional<profile> profile_to_store(benchmark const& item,
                                                      runner const& machine_runner,
                                                      measurement const& measured);

/// The newest profile in a result's baseline, or null.
[[nodiscard]] profile const* stored_profile(history const& past, cohort const& subject);

/// Whether a result's baseline has no profile, or has moved since its profile was taken.
[[nodiscard]] bool wants_new_profile(history const& past, cohort const& subject);

/// Explains how a benchmark differs from its baseline's profile, or says that there is none.
[[nodiscard]] explanation explain_from(profile const* stored, profiled_program const& today,
                                       std::string const& benchmark_id);

}  // namespace perflane
