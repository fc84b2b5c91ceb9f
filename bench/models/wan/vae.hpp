#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/upsampling.hpp"
#include "models/wan/shapes.hpp"

namespace perflane::models::wan {

/// The weights of the VAE's decoder, in a device's arena.
struct vae_weights {
  /// A convolution's weights. The bias is FP32, and is added by the operator that reads the result.
  struct convolution {
    ops::tensor filter;
    ops::tensor bias;
  };

  struct residual_block {
    ops::tensor first_norm;
    convolution first;
    ops::tensor second_norm;
    convolution second;
    ops::linear_weights shortcut;  ///< Absent unless the block changes the channels.
  };

  struct attention_block {
    ops::tensor norm;
    ops::linear_weights qkv;
    ops::linear_weights out;
  };

  struct stage {
    std::vector<residual_block> blocks;
    std::optional<convolution> time_up;
    std::optional<upsampling_conv> space_up;
  };

  vae_weights(ops::context& context, vae_shape const& shape, weight_source const& source,
              dtype type);

  ops::tensor latent_mean;
  ops::tensor latent_std;
  ops::linear_weights post_quantisation;
  convolution first;
  residual_block before_attention;
  attention_block attention;
  residual_block after_attention;
  std::vector<stage> stages;
  ops::tensor last_norm;
  convolution last;  ///< Its three colours are padded with zeros to a width that tensor cores take.
};

/// The video's shape, [frames, height, width, 3], for a latent of [channels, frames, height,
/// width].
[[nodiscard]] ops::dims video_shape(ops::dims const& latent);

/// Wan's causal 3D decoder. The first latent frame is decoded alone, and the rest `chunk_frames` at
/// a time, with each convolution remembering its last two frames; the result does not depend on
/// that number, but the memory does. `video` lies in [-1, 1].
void decode_video(ops::context& context, vae_weights const& weights, ops::tensor const& video,
                  ops::tensor const& latent, std::int64_t chunk_frames = 1);

}  // namespace perflane::models::wan
