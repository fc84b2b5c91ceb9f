#pragma once

#include <vector>

#include "models/training/linear_passes.hpp"
#include "ops/training.hpp"

namespace perflane::models {

/// A decoder's forward and backward pass over one batch, with the activations that lie between.
class trained_decoder {
 public:
  /// The context and the weights must outlive this object.
  trained_decoder(ops::context& context, decoder_shape const& shape, parameters const& weights,
                  training_recipe const& recipe);

  /// The forward pass with its loss. `tokens` is INT32 [rows], one sequence after another. `losses`
  /// is FP32 [rows], as cross_entropy gives it.
  void forward(ops::tensor const& losses, ops::tensor const& tokens,
               ops::loss_targets const& targets) const;

  /// Adds the last forward pass's gradients to those of the trained weights.
  void backward(ops::tensor const& tokens) const;

 private:
  struct norm_site {
    ops::norm how;
    ops::tensor input;
    ops::tensor output;
  };
  struct layer_sites {
    norm_site attention_norm;
    linear_site qkv;
    ops::causal_attention attention;
    linear_site out_proj;
    norm_site mlp_norm;  // Absent with a parallel residual.
    linear_site up;
    // The MLP's values before the activation, which is cheaper to repeat than to keep.
    ops::tensor intermediate;
    ops::linear_weights down;
  };

  [[nodiscard]] ops::tensor take_rows(std::int64_t width) const;
  [[nodiscard]] norm_site place_norm(ops::norm const& how) const;
  [[nodiscard]] layer_sites place_layer(decoder_layer const& layer,
                                        layer_adapters const& adapters) const;

  void embed(ops::tensor const& out, ops::tensor const& table, ops::tensor const& ids) const;
  void self_attention(ops::tensor const& out, layer_sites const& layer) const;
  void mlp(ops::tensor const& out, layer_sites const& layer, write_mode how) const;

  // Each takes the gradient of its forward pass's output, and gives that of its input.
  void norm_backward(ops::tensor const& out, norm_site const& site,
                     ops::tensor const& gradient) const;
  void self_attention_backward(ops::tensor const& out, layer_sites const& layer,
                               ops::tensor const& gradient, write_mode how) const;
  void mlp_backward(ops::tensor const& out, layer_sites const& layer,
                    ops::tensor const& gradient) const;

  ops::context* context_;
  ops::training_ops* training_;
  parameters const* weights_;
  decoder_shape shape_;
  training_recipe recipe_;
  linear_passes linear_;
  std::vector<layer_sites> layers_;
  norm_site final_norm_;
  linear_site head_;
  ops::tensor logits_;  // [rows, vocab_size]. After a forward pass, it holds their gradient.
  ops::tensor cos_sin_;
  ops::tensor position_rows_;  // Where positions are learned: each token's row of their table.
};

}  // namespace perflane::models
