#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/weights/model_config.hpp"
#include "ops/operators.hpp"

namespace perflane::models {

/// A config's `model_type`. It decides what a checkpoint calls its tensors, and nothing else.
enum class decoder_family {
  llama,
  mistral,
  mixtral,
  qwen2,
  qwen3,
  qwen3_moe,
  gpt_oss,
  phi,
  phi3,
  opt
};

struct rope_config {
  /// The pairs of a head's channels that RoPE rotates. With 0, positions are learned instead.
  std::int64_t pairs = 0;
  double theta = 0.0;
  /// What each pair's frequency is divided by for a longer context, by Llama 3.1's rule, YaRN or
  /// LongRoPE. It is empty without any.
  std::vector<double> divisors;
  double attention_factor = 1.0;  ///< YaRN and LongRoPE multiply every cosine and sine by this.

  /// The angle by which a pair turns for each position, in radians, before its divisor.
  [[nodiscard]] double plain_frequency(std::int64_t pair) const;
};

/// The architecture of a pre-norm, decoder-only transformer. Its sizes are named as in
/// transformers.
struct decoder_shape {
  decoder_family family = decoder_family::llama;
  std::int64_t vocab_size = 0;
  std::int64_t max_positions = 0;  ///< The longest text that the decoder computes rightly.
  /// What the decoder lacks for a longer text, such as "LongRoPE's long_factor". It is empty if the
  /// model's own context ends at max_positions.
  std::string_view needed_past_max_positions;
  std::int64_t hidden_size = 0;
  std::int64_t num_layers = 0;
  std::int64_t num_heads = 0;
  std::int64_t num_kv_heads = 0;
  std::int64_t head_dim = 0;
  std::int64_t intermediate_size = 0;
  std::int64_t num_experts = 0;  ///< 0 for a dense MLP.
  std::int64_t experts_per_token = 0;
  /// Each layer's sliding window in tokens, or 0 where it sees all. It is empty if none slides.
  std::vector<std::int64_t> windows;
  rope_config rope;
  ops::norm_kind norm = ops::norm_kind::rms;
  float epsilon = 0.0F;
  ops::activation activation = ops::activation::silu;
  bool gated_mlp = false;          ///< down(activation(gate_proj x) * up_proj x), as in SwiGLU.
  bool parallel_residual = false;  ///< Attention and the MLP read one norm's output.
  bool qk_norm = false;            ///< Each head's query and key pass a norm before RoPE.
  bool attention_sinks = false;
  bool clamped_swiglu = false;  ///< The experts are gpt-oss's, whose gate and up outputs alternate.
  bool mxfp4_experts = false;   ///< The experts were published in MXFP4.
  bool qkv_bias = false;
  bool out_proj_bias = false;
  bool mlp_bias = false;  ///< Also of experts and their router.
  bool head_bias = false;
  bool tied_embeddings = false;

  [[nodiscard]] bool learns_positions() const noexcept { return rope.pairs == 0; }
  [[nodiscard]] std::int64_t qkv_heads() const noexcept { return num_heads + 2 * num_kv_heads; }
  /// The outputs of an MLP's first matrix: gate_proj's, if there is one, and up_proj's.
  [[nodiscard]] std::int64_t up_width() const noexcept {
    return gated_mlp ? 2 * intermediate_size : intermediate_size;
  }
  /// What follows that matrix.
  [[nodiscard]] ops::epilogue mlp_epilogue() const noexcept;
  [[nodiscard]] float attention_scale() const;

  [[nodiscard]] std::int64_t window_of(std::size_t layer) const {
    return windows.empty() ? 0 : windows.at(layer);
  }

  /// Forgets the sliding windows if a text of this length fits in them, as they then change
  /// nothing.
  void drop_windows_past(std::int64_t length);

  /// All that decides the work, in words. It is part of a benchmark's recipe, so its wording must
  /// not change.
  [[nodiscard]] std::string text() const;
};

/// Reads a config.json of transformers 4 or 5. Throws input_error, naming the key, for what the
/// decoder would compute wrongly.
[[nodiscard]] decoder_shape read_decoder_shape(model_config const& file);

/// The names of the models whose shapes are built in, such as "phi-2".
[[nodiscard]] std::vector<std::string_view> known_decoders();
[[nodiscard]] std::optional<decoder_shape> known_decoder(std::string_view name);

/// A model of the same architecture and head_dim that is small enough for the reference back end.
[[nodiscard]] decoder_shape miniature_of(decoder_shape shape);

/// RoPE's table, FP32 [positions, pairs, 2]: the cosine and sine of each pair's angle, times the
/// attention_factor.
[[nodiscard]] std::vector<float> rope_table(rope_config const& rope, std::int64_t positions);

}  // namespace perflane::models
