#pragma once

#include <span>
#include <vector>

#include "formats/exported.hpp"
#include "machine/lanes.hpp"

namespace perflane {

/// The GDX suite's three files for each sound record: PLATFORM_BENCHMARK_TIME.csv, and beside it
/// _metrics.csv and _config.json. Throws input_error if no record is sound.
[[nodiscard]] std::vector<exported_file> gdx_suite_files(std::span<record const> records,
                                                         lane_table const& lanes,
                                                         omission_sink const& tell);

}  // namespace perflane
