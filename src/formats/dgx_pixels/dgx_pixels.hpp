#pragma once

// dgx-pixels keeps four files for a machine: gpu_, memory_, storage_ and dcgm_baseline.json.

#include "formats/format.hpp"

namespace perflane {

inline constexpr char const* pixels_engine = "dgx-pixels";

/// The files of one machine. A figure that was not measured is null, and a file that would have no
/// figure is left out. Throws input_error if all four are.
[[nodiscard]] std::vector<exported_file> write_dgx_pixels(export_job const& job);

}  // namespace perflane
