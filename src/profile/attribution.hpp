#pragma once

#include "profile/trace.hpp"

namespace perflane {

/// Adds one run to a profile. `run` has only its timed part.
///
/// Each moment goes to the activity that began first among those under way, or else to idle time,
/// so the entries add up to the total even where kernels overlap. Several GPUs are averaged. With
/// `sample_s`, all figures are scaled so that the total is that time: a program that runs for a
/// fixed time does less work when it is slower.
void add_run(profile& made, trace const& run, std::optional<double> sample_s);

/// The share of the last run that was idle.
[[nodiscard]] double last_idle_share(profile const& made);

/// Takes what the profiler itself cost out of the last run's idle time, and out of its total.
void discount_overhead(profile& made, double overhead_s);

/// A profile with only its larger entries, for a record.
[[nodiscard]] profile compacted(profile whole);

}  // namespace perflane
