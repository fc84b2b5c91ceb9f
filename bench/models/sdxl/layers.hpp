#pragma once

// The layers that SDXL's networks share. Images are [images, height, width, channels]. A function
// that returns a tensor takes it from the arena.

#include <cstdint>

#include "models/upsampling.hpp"
#include "models/weights/weight_source.hpp"

namespace perflane::models::sdxl {

/// The channels that a latent or an image is padded to with zeros: tensor cores want 16 bytes.
inline constexpr std::int64_t padded_channels = 8;

struct convolution {
  ops::tensor filter;  ///< [out, 1, side, side, in]
  ops::tensor bias;    ///< FP32.

  [[nodiscard]] std::int64_t outputs() const { return filter.shape[0]; }
};

struct group_norm {
  ops::norm how;
  std::int64_t groups = 1;
};

struct resnet_block {
  group_norm first_norm;
  convolution first;
  group_norm second_norm;
  convolution second;
  ops::linear_weights shortcut;  ///< Absent where the block keeps the channels.
};

/// Loads the layers of one network, whose GroupNorms all have one number of groups.
struct layer_loader {
  /// A convolution between the network's own layers.
  [[nodiscard]] convolution conv(weight_loader const& load, char const* name, std::int64_t in,
                                 std::int64_t out) const;
  /// A convolution whose filter has PyTorch's shape `stored`, padded to `in` and `out` channels.
  [[nodiscard]] convolution padded_conv(weight_loader const& load, char const* name,
                                        ops::dims const& stored, std::int64_t in,
                                        std::int64_t out) const;
  [[nodiscard]] upsampling_conv upsampler(weight_loader const& load, std::int64_t width) const;
  [[nodiscard]] group_norm norm_and_silu(weight_loader const& load, char const* name,
                                         std::int64_t channels) const;
  /// The GroupNorm before attention, which has its own epsilon and no activation.
  [[nodiscard]] group_norm attention_norm(weight_loader const& load, char const* name,
                                          std::int64_t channels) const;
  [[nodiscard]] resnet_block resnet(weight_loader const& load, std::int64_t in,
                                    std::int64_t out) const;

  ops::context* context;
  dtype type;
  std::int64_t groups;
  float epsilon;
};

/// A view that has `x` at each of the `count` places of a new first axis.
[[nodiscard]] ops::tensor repeated(ops::tensor const& x, std::int64_t count);

/// Takes images of the size and type of `x`, with these channels.
[[nodiscard]] ops::tensor take_like(ops::context& context, ops::tensor const& x,
                                    std::int64_t channels);

/// out = factor x, for a dense FP32 `x` and any `out`.
void copy_scaled(ops::context& context, ops::tensor const& out, ops::tensor const& x,
                 double factor);

/// A convolution with its bias and an activation. The size of `out` sets the stride.
void convolve(ops::context& context, ops::tensor const& out, ops::tensor const& x,
              convolution const& layer, ops::activation after = ops::activation::none);

/// Doubles the height and the width, and convolves.
[[nodiscard]] ops::tensor upsample(ops::context& context, ops::tensor const& x,
                                   upsampling_conv const& layer);

/// `out` may be `x`. `time_bias` is the second GroupNorm's image_bias, or absent.
void resnet(ops::context& context, ops::tensor const& out, ops::tensor const& x,
            resnet_block const& block, ops::tensor const& time_bias = {});

/// Attention with its projections, over `x` of [batch, tokens, width]. `out` may be `x`.
void self_attention(ops::context& context, ops::tensor const& out, ops::tensor const& x,
                    ops::linear_weights const& to_qkv, ops::linear_weights const& to_out,
                    std::int64_t num_heads, ops::tensor const& bias = {});

}  // namespace perflane::models::sdxl
