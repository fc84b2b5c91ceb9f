#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/wan/sequence_parallel.hpp"
#include "models/wan/shapes.hpp"

namespace perflane::models::wan {

/// Wan's diffusion transformer, for one size of latent and one schedule.
class dit {
 public:
  /// What cross-attention needs of one text. It does not depend on the step, so it is made once.
  ///
  /// All rows of padding have the same key and value, and those are subtracted from every row's.
  /// That changes no softmax, and leaves the padding a score of 0 and no value, so that its n rows
  /// weigh as much as one attention sink of log(n). The value comes back in the output's bias.
  struct text_context {
    ops::tensor keys_and_values;  ///< [num_layers, rows before the padding, 2, hidden_size]
    ops::tensor output_biases;    ///< [num_layers, hidden_size]; absent with no padding.
  };

  /// One timestep's AdaLN modulation, in FP32.
  struct modulation {
    /// [num_layers, 6, hidden_size]: shift, scale and gate, for attention and then for the MLP.
    ops::tensor blocks;
    ops::tensor head;  ///< [2, hidden_size]: shift and scale.
  };

  /// What a step's passes share, since no text has entered yet.
  struct step_start {
    modulation step;
    ops::tensor x;  ///< The residual stream after the first self-attention.
  };

  /// `latent` is [channels, frames, height, width]. The last `padding_rows` of every text are zero.
  dit(ops::context& context, dit_shape const& shape, weight_source const& weights, dtype type,
      ops::dims const& latent, std::span<int const> timesteps, std::int64_t padding_rows);

  /// Embeds `text` [rows, text_dim]. The result is taken from the device's arena.
  [[nodiscard]] text_context embed_text(ops::tensor const& text) const;

  /// Starts step number `step`. The result is taken from the device's arena. With a `rank`, here
  /// and in predict, the other rank makes the same call, and each computes its share of the tokens.
  [[nodiscard]] step_start start_step(std::int64_t step, ops::tensor const& latent,
                                      comm::rank* rank = nullptr) const;

  /// The rest of a forward pass, for one text. `velocity` has the latent's shape, and both ranks
  /// get all of it.
  void predict(ops::tensor const& velocity, step_start const& start, text_context const& text,
               comm::rank* rank = nullptr) const;

 private:
  struct block {
    ops::linear_weights qkv;
    ops::tensor query_norm;
    ops::tensor key_norm;
    ops::linear_weights self_out;
    ops::norm cross_norm;
    ops::linear_weights cross_query;
    ops::linear_weights cross_kv;
    ops::tensor cross_query_norm;
    ops::tensor cross_key_norm;
    ops::linear_weights cross_out;
    ops::linear_weights up;
    ops::linear_weights down;
  };

  [[nodiscard]] block load_block(weight_loader const& load) const;
  [[nodiscard]] modulation embed_step(std::int64_t step) const;
  [[nodiscard]] std::optional<sequence_parallel> split_for(comm::rank* rank) const;
  /// A latent as [channels, frames, rows, dy, columns, dx].
  [[nodiscard]] ops::tensor cut_into_patches(ops::tensor const& latent) const;
  [[nodiscard]] ops::norm modulated(ops::tensor const& shift, ops::tensor const& scale) const;
  [[nodiscard]] ops::norm rms(ops::tensor const& scale) const;
  [[nodiscard]] float attention_scale() const;

  /// Subtracts the last row of [rows, 2, hidden_size] from the others, and writes the bias with
  /// which the block's output makes up for that.
  void fold_padding(ops::tensor const& output_bias, ops::tensor const& keys_and_values,
                    block const& own) const;
  void attend(ops::tensor const& out, ops::tensor const& query, ops::tensor const& key,
              ops::tensor const& value, ops::tensor const& sinks = {}) const;
  // These two use `x` as scratch once they have read it.
  void self_attention(ops::tensor const& out, ops::tensor const& x, block const& own,
                      std::optional<sequence_parallel> const& split) const;
  void cross_attention(ops::tensor const& out, ops::tensor const& x, text_context const& text,
                       std::int64_t layer) const;

  ops::context* context_;
  dit_shape shape_;
  dtype type_;
  ops::dims grid_;  // frames, rows and columns of tokens
  std::int64_t padding_rows_;
  ops::tensor padding_sinks_;
  ops::tensor cos_sin_;
  ops::tensor timesteps_;
  ops::linear_weights patch_embedding_;
  ops::linear_weights time_in_;
  ops::linear_weights time_out_;
  ops::linear_weights time_to_modulation_;
  ops::linear_weights text_in_;
  ops::linear_weights text_out_;
  ops::linear_weights head_;
  modulation tables_;
  std::vector<block> blocks_;
};

}  // namespace perflane::models::wan
