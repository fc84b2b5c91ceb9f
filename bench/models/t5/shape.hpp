#pragma once

#include <cstdint>

#include "models/weights/model_config.hpp"
#include "ops/operators.hpp"

namespace perflane::models {

/// The architecture of a T5. The defaults are those of umT5-XXL's encoder.
struct t5_shape {
  std::int64_t vocab_size = 256'384;
  std::int64_t hidden_size = 4096;
  std::int64_t num_layers = 24;  ///< The encoder's layers.
  std::int64_t num_heads = 64;
  std::int64_t head_dim = 64;
  std::int64_t intermediate_size = 10'240;
  std::int64_t buckets = 32;
  std::int64_t max_distance = 128;
  float epsilon = 1e-6F;
  ops::activation activation = ops::activation::gelu;  ///< The gated MLP's activation.
  /// T5 has one table of position biases for each stack, and umT5 one for each layer.
  bool shares_position_bias = false;

  std::int64_t num_decoder_layers = 0;
  bool tied_embeddings = false;  ///< The embedding is lm_head too, unless the weights offer one.
  bool scales_output = false;    ///< Scales by 1 / sqrt(hidden_size) before lm_head.
};

/// Reads the encoder's sizes, all of which the config must give.
[[nodiscard]] t5_shape read_t5_sizes(json_field const& config);

/// The row of the encoder's bias table for a key that lies `distance` tokens after its query.
[[nodiscard]] std::int32_t position_bucket(t5_shape const& shape, std::int64_t distance);

/// The row of the decoder's bias table for a key that lies `distance` tokens before its query.
[[nodiscard]] std::int32_t past_position_bucket(t5_shape const& shape, std::int64_t distance);

}  // namespace perflane::models
