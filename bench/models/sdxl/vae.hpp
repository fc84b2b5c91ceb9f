#pragma once

#include <optional>
#include <vector>

#include "models/sdxl/layers.hpp"
#include "models/sdxl/shapes.hpp"

namespace perflane::models::sdxl {

/// The decoder of SDXL's AutoencoderKL.
class vae_decoder {
 public:
  vae_decoder(ops::context& context, vae_shape const& shape, weight_source const& source,
              dtype type);

  /// Turns one dense FP32 latent, [height, width, latent_channels], into an image of [height,
  /// width, 3] with values from -1 to 1. A batch would only cost memory: at 1024 square, one
  /// image's largest activation is 537 MB.
  void decode(ops::tensor const& image, ops::tensor const& latent) const;

 private:
  struct stage {
    std::vector<resnet_block> blocks;
    std::optional<upsampling_conv> upsampler;
  };

  void attend(ops::tensor const& x) const;

  ops::context* context_;
  double scaling_factor_;
  convolution post_quantisation_;
  convolution first_;
  resnet_block before_attention_;
  group_norm attention_norm_;
  ops::linear_weights qkv_;
  ops::linear_weights attention_out_;
  resnet_block after_attention_;
  std::vector<stage> stages_;
  group_norm last_norm_;
  convolution last_;
};

}  // namespace perflane::models::sdxl
