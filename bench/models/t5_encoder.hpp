#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/weights/weight_source.hpp"

namespace perflane::models {

/// The defaults are umT5-XXL's.
struct t5_shape {
  std::int64_t vocabulary = 256'384;
  std::int64_t width = 4096;
  std::int64_t layers = 24;
  std::int64_t heads = 64;
  std::int64_t head_width = 64;
  std::int64_t hidden = 10'240;
  std::int64_t buckets = 32;
  std::int64_t max_distance = 128;
  float epsilon = 1e-6F;
};

/// The row of a layer's bias table for a key that lies `distance` tokens after its query.
[[nodiscard]] std::int32_t position_bucket(t5_shape const& shape, std::int64_t distance);

/// The encoder of umT5: a T5 in which every layer has its own table of position biases.
class t5_encoder {
 public:
  /// With host placement, the matrices visit the device one layer at a time.
  t5_encoder(ops::context& context, t5_shape const& shape, weight_source const& weights, dtype type,
             ops::placement where, std::int64_t max_tokens);

  /// `ids` holds texts of these lengths end to end, so that no padding is computed and the weights
  /// are read once for all. `out` is [tokens, width].
  void encode(ops::tensor const& out, ops::tensor const& ids,
              std::span<std::int64_t const> lengths) const;

 private:
  /// Views of one layer's matrices, which lie together so that one copy fetches them.
  struct matrices {
    matrices(t5_shape const& shape, ops::tensor const& packed);
    [[nodiscard]] static std::int64_t size(t5_shape const& shape);

    ops::tensor qkv;
    ops::tensor attention_out;
    ops::tensor gate_and_up;
    ops::tensor down;
  };

  struct layer {
    ops::tensor packed_matrices;
    ops::tensor position_bias;  // [buckets, heads]
    ops::tensor attention_norm;
    ops::tensor feed_forward_norm;
  };

  [[nodiscard]] layer load_layer(weight_loader const& load, ops::arena& home) const;
  [[nodiscard]] ops::norm rms(ops::tensor const& scale) const;
  void attend(ops::tensor const& out, ops::tensor const& x, layer const& own,
              matrices const& weights, std::span<std::int64_t const> lengths) const;
  void feed_forward(ops::tensor const& out, ops::tensor const& x, matrices const& weights) const;

  ops::context* context_;
  t5_shape shape_;
  dtype type_;
  bool offloaded_;
  ops::tensor embedding_;
  ops::tensor buckets_;  // of each distance from 1 - max_tokens to max_tokens - 1
  ops::tensor final_norm_;
  std::vector<layer> layers_;
};

}  // namespace perflane::models
