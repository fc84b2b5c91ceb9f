#pragma once

// A record's telemetry under the GDX suite's names. Its "mb" are MiB.

#include <string>

#include "record/record.hpp"

namespace perflane {

/// The columns of the results from `gpu_util_mean` to `energy_consumed_wh`, as an object.
[[nodiscard]] json gdx_sensor_columns(record const& run);

/// The _metrics.csv: only a header where the record has no series.
[[nodiscard]] std::string gdx_series_csv(record const& run);

}  // namespace perflane
