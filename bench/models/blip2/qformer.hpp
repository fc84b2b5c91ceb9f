#pragma once

#include <optional>
#include <vector>

#include "models/blip2/layers.hpp"

namespace perflane::models::blip2 {

/// The Q-Former: learned queries that attend to each other and to an image, in layers that
/// normalise after each sub-layer. Its result is projected to the language model's width.
class qformer {
 public:
  qformer(ops::context& context, model_shape const& shape, weight_source const& weights,
          dtype type);

  /// The forward pass, from [image tokens, images, the ViT's hidden_size] to [queries, images, T5's
  /// hidden_size], both dense.
  void query(ops::tensor const& out, ops::tensor const& image_states) const;

 private:
  struct attention_output {
    attention_output(weight_loader const& load, stack_shape const& shape);

    ops::linear_weights projection;
    ops::norm norm;
  };

  struct cross_attention {
    head_projection query;
    head_projection key_and_value;
    attention_output output;
  };

  struct layer {
    head_projection qkv;
    attention_output output;
    std::optional<cross_attention> cross;
    mlp_block mlp;
    ops::norm mlp_norm;
  };

  [[nodiscard]] cross_attention load_cross_attention(weight_loader const& load,
                                                     model_shape const& shape) const;

  ops::context* context_;
  ops::tensor queries_;  // [queries, hidden_size]
  ops::norm query_norm_;
  std::vector<layer> layers_;
  ops::linear_weights to_language_;
};

}  // namespace perflane::models::blip2
