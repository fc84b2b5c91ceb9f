#pragma once

#include <string>
#include <vector>

#include <perflane/settings.hpp>

#include "workloads/gemm/precision.hpp"

namespace perflane::bench {

struct named_shape {
  std::string prefix;  ///< What the names of this shape's metric and note begin with.
  ops::matmul_shape shape;
};

/// Reads the main shape from `size`, `m`, `n` and `k`; it comes first and has no prefix. Those in
/// `more_shapes` follow, each written as "NAME=MxNxK".
[[nodiscard]] std::vector<named_shape> read_shapes(settings& params, precision const& format);

}  // namespace perflane::bench
