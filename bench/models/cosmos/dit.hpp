#pragma once

#include <cstdint>
#include <span>

#include "models/cosmos/dit_weights.hpp"

namespace perflane::models::cosmos {

/// Where FastVideo and diffusers give the same weights different work. The defaults are
/// FastVideo's.
struct conventions {
  float padding_mask = 1.0F;
  float head_norm_epsilon = 1e-6F;
  bool rounds_time = true;  ///< Down to a thousandth, and then to BF16.
};
inline constexpr conventions as_in_diffusers{0.0F, 1e-5F, false};

/// Cosmos's diffusion transformer, for one size of latent and one schedule.
class dit {
 public:
  /// One text's keys and values for cross-attention, [num_layers, 2, rows, hidden_size].
  using text_context = ops::tensor;

  /// What a step's passes share, since no text has entered yet.
  struct step_start {
    /// The shift, scale and gate of every norm, FP32 [norms, 3, hidden_size]. The last has no gate.
    ops::tensor modulation;
    ops::tensor x;  ///< The residual stream after the first self-attention.
  };

  /// `latent` is [channels, frames, height, width], and `sigmas` has each step's noise level.
  dit(ops::context& context, dit_shape const& shape, weight_source const& weights, dtype type,
      ops::dims const& latent, std::span<double const> sigmas, conventions form = {});

  /// Embeds `text` [rows, encoder_dim]. The result is taken from the device's arena.
  [[nodiscard]] text_context embed_text(ops::tensor const& text) const;
  /// Starts step number `step`. The result is taken from the device's arena.
  [[nodiscard]] step_start start_step(std::int64_t step, ops::tensor const& latent) const;

  /// The rest of a forward pass, for one text. `velocity` has the latent's shape.
  void predict(ops::tensor const& velocity, step_start const& start,
               text_context const& text) const;

 private:
  [[nodiscard]] ops::tensor embed_step(std::int64_t step) const;
  void embed_patches(ops::tensor const& out, ops::tensor const& latent) const;
  void project_heads(ops::tensor const& out, ops::tensor const& x,
                     dit_weights::normed_projection const& own) const;
  /// Attends to a text's keys and values, or without those to `x` itself. It uses `x` as scratch.
  void attend(ops::tensor const& out, ops::tensor const& x, dit_weights::attention const& own,
              ops::tensor const& text = {}) const;

  ops::context* context_;
  dit_shape shape_;
  dtype type_;
  conventions form_;
  ops::dims grid_;  // frames, rows and columns of tokens
  ops::tensor cos_sin_;
  ops::tensor times_;
  dit_weights weights_;
};

}  // namespace perflane::models::cosmos
