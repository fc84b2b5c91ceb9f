#pragma once

// Nearest-neighbour upsampling by two, folded into the 3 x 3 convolution after it. Each of the four
// outputs of an input place sees only 2 x 2 inputs, so four filters of 2 x 2 on the small image do
// the same in 4/9 of the work.

#include <cstdint>

#include "models/weights/weight_source.hpp"

namespace perflane::models {

struct upsampling_conv {
  ops::tensor
      filter;  ///< [4 out, 1, 2, 2, in]: a filter for each row and column of the output's 2 x 2.
  ops::tensor bias;  ///< FP32 [out], for the operator that reads the result to add.

  [[nodiscard]] std::int64_t inputs() const { return filter.width(); }
  [[nodiscard]] std::int64_t outputs() const { return bias.size(); }
};

/// Loads and folds the convolution `name`, whose filter has PyTorch's shape [out, in, 3, 3].
[[nodiscard]] upsampling_conv load_upsampling_conv(ops::context& context, weight_loader const& load,
                                                   char const* name, dtype type, std::int64_t in,
                                                   std::int64_t out);

/// From dense [images, h, w, in] to [images, 2h, 2w, out], without the bias.
void upsample_and_convolve(ops::context& context, ops::tensor const& out, ops::tensor const& x,
                           upsampling_conv const& layer);

/// Interleaves the four filters' results, [images, h + 1, w + 1, 4 out], to [images, 2h, 2w, out].
void interleave_phases(ops::backend& ops, ops::tensor const& out, ops::tensor const& phases);

}  // namespace perflane::models
