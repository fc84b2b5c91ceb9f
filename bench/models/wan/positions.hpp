#pragma once

// The DiT's table of positions, which is computed once on the host.

#include <array>
#include <cstdint>
#include <vector>

#include "ops/tensor.hpp"

namespace perflane::models::wan {

/// The table of 3D RoPE, [tokens, head_dim / 2, 2]: a cosine and a sine for each pair of a head's
/// channels. The pairs are shared among the frame, the row and the column of the token in `grid`.
/// An axis's slowest pair turns `scales` times more slowly, and its fastest as before (NTK
/// scaling).
[[nodiscard]] std::vector<float> rope_table(ops::dims const& grid, std::int64_t head_dim,
                                            std::array<double, 3> const& scales = {1, 1, 1});

}  // namespace perflane::models::wan
