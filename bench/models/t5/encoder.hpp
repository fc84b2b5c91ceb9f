#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/t5/layer.hpp"

namespace perflane::models {

/// The encoder of umT5 and of FlanT5.
class t5_encoder {
 public:
  /// With host placement, the matrices are copied to the device one layer at a time. `prefix`
  /// begins the name of every weight.
  t5_encoder(ops::context& context, t5_shape const& shape, weight_source const& weights, dtype type,
             ops::placement where, std::int64_t max_tokens, std::string const& prefix = {});

  /// The forward pass, from `ids` [tokens] to `out` [tokens, hidden_size]. `ids` holds texts of
  /// these lengths end to end, so that no padding is computed and the weights are read once for
  /// all.
  void encode(ops::tensor const& out, ops::tensor const& ids,
              std::span<std::int64_t const> lengths) const;

  /// The forward pass from embeddings `x` in the shape of `out`. It overwrites `x`.
  void encode_embedded(ops::tensor const& out, ops::tensor const& x,
                       std::span<std::int64_t const> lengths) const;

  /// The token embeddings, [vocab_size, hidden_size].
  [[nodiscard]] ops::tensor const& embedding() const noexcept { return embedding_; }

 private:
  struct layer {
    ops::tensor packed_matrices;
    ops::tensor position_bias;  // [buckets, heads]
    ops::norm attention_norm;
    ops::norm mlp_norm;
  };

  void add_layer(weight_loader const& block, ops::arena& home);
  void self_attention(ops::tensor const& out, ops::tensor const& x, layer const& own,
                      t5_matrices const& weights, std::span<std::int64_t const> lengths) const;

  ops::context* context_;
  t5_shape shape_;
  dtype type_;
  bool offloaded_;
  ops::tensor embedding_;
  ops::tensor buckets_;  // of each distance from 1 - max_tokens to max_tokens - 1
  ops::norm final_norm_;
  std::vector<layer> layers_;
};

}  // namespace perflane::models
