#pragma once

// The sizes of Cosmos's three networks. The defaults are Cosmos-Predict2.5-2B's.

#include <array>
#include <cstdint>
#include <filesystem>

#include "models/decoder/shape.hpp"
#include "models/wan/shapes.hpp"

namespace perflane::models::cosmos {

struct dit_shape {
  std::int64_t channels = 16;  ///< The latent's channels.
  std::int64_t num_layers = 28;
  std::int64_t num_heads = 16;
  std::int64_t head_dim = 128;
  std::int64_t intermediate_size = 8192;
  std::int64_t adaln_lora_dim = 256;
  std::int64_t encoder_dim = 100'352;  ///< The outputs of all the text encoder's layers, joined.
  std::int64_t text_dim = 1024;        ///< What those are projected to.
  std::array<double, 3> rope_scale{1, 3, 3};

  [[nodiscard]] std::int64_t hidden_size() const noexcept { return num_heads * head_dim; }
};

/// The language half of Qwen2.5-VL-7B.
[[nodiscard]] decoder_shape published_text_encoder();

struct model_shape {
  decoder_shape text = published_text_encoder();
  dit_shape dit;
  wan::vae_shape vae;
};

/// Cosmos's layers at a size that the reference back end runs in a fraction of a second.
[[nodiscard]] model_shape tiny_shape();

/// Reads the config.json of a diffusers folder's parts, and throws std::runtime_error for what is
/// missing or is not implemented.
[[nodiscard]] model_shape read_model_shape(std::filesystem::path const& folder);
/// The same for the transformer alone.
[[nodiscard]] dit_shape read_dit_shape(std::filesystem::path const& folder);

}  // namespace perflane::models::cosmos
