#pragma once

#include <optional>
#include <vector>

#include "models/sdxl/transformer.hpp"

namespace perflane::models::sdxl {

/// SDXL's UNet, which predicts the noise in a latent.
class unet {
 public:
  /// `texts` is the shape of the encoded prompts, [prompts, positions, text_dim].
  unet(ops::context& context, unet_shape const& shape, weight_source const& source, dtype type,
       ops::dims const& texts);

  /// Does the work that no step changes. A row of `conditions` has a prompt's pooled text, and then
  /// the sinusoids of the size_conditions.
  void read_prompts(ops::tensor const& texts, ops::tensor const& conditions) const;

  /// One pass. `out` and `latents` are [prompts * images, height, width, padded_channels], and
  /// `time` has the step's sinusoids once for each prompt.
  void predict(ops::tensor const& out, ops::tensor const& latents, ops::tensor const& time) const;

 private:
  struct layer {
    resnet_block block;
    ops::linear_weights time_projection;
    std::optional<spatial_transformer> transformer;
  };
  struct stage {
    std::vector<layer> layers;
    std::optional<convolution> downsampler;
    std::optional<upsampling_conv> upsampler;
  };
  struct embedder {
    ops::linear_weights first;
    ops::linear_weights second;
  };

  void apply(layer const& weights, ops::tensor const& out, ops::tensor const& x,
             ops::tensor const& embedding) const;
  [[nodiscard]] ops::tensor join(ops::tensor const& x, ops::tensor const& skip) const;

  ops::context* context_;
  embedder time_embedder_;
  embedder condition_embedder_;
  ops::tensor embedded_conditions_;  // [prompts, embedding]
  convolution first_;
  std::vector<stage> down_;
  std::vector<layer> middle_;
  std::vector<stage> up_;
  group_norm last_norm_;
  convolution last_;
};

}  // namespace perflane::models::sdxl
