#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "models/t5/shape.hpp"

namespace perflane::models::blip2 {

/// The sizes of a stack of transformer layers: the vision encoder, or the Q-Former.
struct stack_shape {
  std::int64_t num_layers = 0;
  std::int64_t hidden_size = 0;
  std::int64_t num_heads = 0;
  std::int64_t intermediate_size = 0;
  float epsilon = 0.0F;
  ops::activation activation = ops::activation::exact_gelu;

  [[nodiscard]] std::int64_t head_dim() const { return hidden_size / num_heads; }
};

struct model_shape {
  std::int64_t image_size = 0;  ///< Pixels along each side.
  std::int64_t patch_size = 0;
  stack_shape vision;
  std::int64_t queries = 0;
  std::int64_t cross_attention_period = 0;  ///< Every so-manyth Q-Former layer sees the image.
  stack_shape qformer;
  t5_shape language;

  /// The tokens of an image: a class token, then the patches.
  [[nodiscard]] std::int64_t image_tokens() const {
    return 1 + (image_size / patch_size) * (image_size / patch_size);
  }

  /// All that decides the work, in words, for a benchmark's recipe.
  [[nodiscard]] std::string text() const;
};

inline constexpr std::int64_t colours = 3;
inline constexpr std::string_view published_name = "blip2-flan-t5-xl";

/// Reads a config.json. A key that is left out defaults as in transformers.
[[nodiscard]] model_shape read_shape(model_config const& file);

[[nodiscard]] std::optional<model_shape> known_shape(std::string_view name);

/// A model of a few narrow layers with the same head_dim, so that the same kernels run.
[[nodiscard]] model_shape miniature_of(model_shape shape);

}  // namespace perflane::models::blip2
