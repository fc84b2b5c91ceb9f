#include "models/t5/shape.hpp"

#include <algorithm>
#include <cmath>

namespace perflane::models {
namespace {

/// Half of the buckets hold one near distance each, and the others are logarithmic.
std::int64_t bucket_among(std::int64_t buckets, std::int64_t max_distance, std::int64_t distance) {
  auto const exact = buckets / 2;
  if (distance < exact) {
    return distance;
  }
  auto const octaves = [&](std::int64_t far) {
    return std::log2(static_cast<double>(far) / static_cast<double>(exact));
  };
  auto const step =
      octaves(distance) / octaves(max_distance) * static_cast<double>(buckets - exact);
  return std::min(buckets - 1, exact + static_cast<std::int64_t>(step));
}

}  // namespace

t5_shape read_t5_sizes(json_field const& config) {
  t5_shape const shape{.vocab_size = read_size(config, "vocab_size"),
                       .hidden_size = read_size(config, "d_model"),
                       .num_layers = read_size(config, "num_layers", 1024),
                       .num_heads = read_size(config, "num_heads", 1024),
                       .head_dim = read_size(config, "d_kv", 1024),
                       .intermediate_size = read_size(config, "d_ff"),
                       .buckets = read_size(config, "relative_attention_num_buckets"),
                       .max_distance = read_size(config, "relative_attention_max_distance"),
                       .epsilon = read_epsilon(config, "layer_norm_epsilon")};
  if (shape.buckets < 4 || shape.max_distance <= shape.buckets / 4) {
    reject(config, "relative_attention_num_buckets",
           "4 or more, and less than 4 times the max distance");
  }
  return shape;
}

std::int32_t position_bucket(t5_shape const& shape, std::int64_t distance) {
  auto const half = shape.buckets / 2;  // For each direction.
  return static_cast<std::int32_t>(bucket_among(half, shape.max_distance, std::abs(distance)) +
                                   (distance > 0 ? half : 0));
}

std::int32_t past_position_bucket(t5_shape const& shape, std::int64_t distance) {
  return static_cast<std::int32_t>(bucket_among(shape.buckets, shape.max_distance, distance));
}

}  // namespace perflane::models
