#pragma once

// The figures that comparisons and exports take from a record, whichever tool measured it.

#include "record/summary.hpp"

namespace perflane {

/// Whether a run's figures stand for its machine. Those of a wrong output, a crash, a degraded
/// machine or a soak do not.
[[nodiscard]] bool is_sound(record_summary const& run);

/// The metrics that say how fast the work went, each above 0: its rates, else its times; and of
/// those only the gated ones, if there are any.
[[nodiscard]] std::vector<metric_summary> speed_metrics(record_summary const& run);

/// Whether `newer` has the speed of `older` and fewer metrics, as a run does that ended as soon as
/// its verdict was known, before the power sensor had followed it.
[[nodiscard]] bool only_repeats(record_summary const& newer, record_summary const& older);

/// The time of one sample: `time_s`, or FastVideo's `latency`.
[[nodiscard]] std::optional<double> sample_time_s(record const& run);

/// The watts from which the runner derived a rate per watt or an energy; nothing for other metrics.
[[nodiscard]] std::optional<double> power_behind(reading const& derived,
                                                 measurement const& measured);

/// The GPU's mean power while it worked. Launches with rests between them have none, since most of
/// their readings are of an idle GPU.
[[nodiscard]] sensor_reading working_power_w(record const& run);

/// The most memory in use on the GPU: by the workload's own count, else as telemetry saw it.
[[nodiscard]] sensor_reading peak_memory_bytes(record const& run);

}  // namespace perflane
