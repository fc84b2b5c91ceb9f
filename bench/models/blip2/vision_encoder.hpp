#pragma once

#include <cstdint>
#include <vector>

#include "models/blip2/layers.hpp"

namespace perflane::models::blip2 {

/// A vision transformer that normalises before each sub-layer: ViT-g in the published model.
class vision_encoder {
 public:
  vision_encoder(ops::context& context, model_shape const& shape, weight_source const& weights,
                 dtype type);

  /// The forward pass, from dense [images, colours, height, width] to dense [image tokens, images,
  /// hidden_size].
  void encode(ops::tensor const& out, ops::tensor const& pixels) const;

 private:
  struct layer {
    ops::norm attention_norm;
    head_projection qkv;
    ops::linear_weights out_proj;
    ops::norm mlp_norm;
    mlp_block mlp;
  };

  void load_embeddings(weight_loader const& load, model_shape const& shape, dtype type);
  void embed(ops::tensor const& out, ops::tensor const& pixels) const;

  ops::context* context_;
  std::int64_t patch_size_;
  ops::linear_weights patch_filter_;  // with columns of zeros at the end
  ops::tensor class_token_;           // [1, hidden_size]
  ops::tensor positions_;             // [image tokens, hidden_size]
  std::vector<layer> layers_;
  ops::norm final_norm_;
};

}  // namespace perflane::models::blip2
