#pragma once

#include <span>
#include <vector>

#include "formats/exported.hpp"
#include "machine/lanes.hpp"

namespace perflane {

/// dgx-pixels' gpu_, memory_, storage_ and dcgm_baseline.json for one machine. A figure that was
/// not measured is null, and a file that would have none is left out. Throws input_error if all
/// are.
[[nodiscard]] std::vector<exported_file> dgx_pixels_files(std::span<record const> records,
                                                          lane_table const& lanes,
                                                          omission_sink const& tell);

}  // namespace perflane
