#pragma once

// The GDX suite writes three files for a run: NAME.csv, NAME_metrics.csv and NAME_config.json. Its
// "mb" are MiB.

#include "formats/csv/table.hpp"
#include "formats/format.hpp"

namespace perflane {

inline constexpr char const* gdx_engine = "gdx-suite";

/// Reads a figure from 0 to `most`. A larger one is what a spreadsheet makes of a decimal point
/// that it took for a thousands mark.
[[nodiscard]] std::optional<double> gdx_figure(csv_table const& table, std::size_t row,
                                               std::string_view column, double most = 1e13);

/// The telemetry that a row of results holds as means and peaks.
[[nodiscard]] telemetry_summary gdx_telemetry(csv_table const& table, std::size_t row);

/// Adds the samples of a telemetry file to the result that they were taken beside. The suite
/// overwrites that file for each row, so there is only one. Throws input_error.
void add_gdx_series(std::vector<run_result>& results, csv_table const& samples);

/// A record's telemetry as the columns from `gpu_util_mean` to `energy_consumed_wh`.
[[nodiscard]] json gdx_sensor_columns(record const& run);

/// A record's time series as a _metrics.csv, which is only a header if it has none.
[[nodiscard]] std::string gdx_series_csv(record const& run);

/// The three files of each sound record, named PLATFORM_BENCHMARK_TIME.
[[nodiscard]] std::vector<exported_file> write_gdx(export_job const& job);

}  // namespace perflane
