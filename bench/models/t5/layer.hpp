#pragma once

// What the layers of T5's encoder and decoder have in common.

#include "models/t5/shape.hpp"
#include "models/weights/weight_source.hpp"

namespace perflane::models {

/// Views of a layer's self-attention and MLP matrices, which lie together so that one copy fetches
/// them.
struct t5_matrices {
  t5_matrices(t5_shape const& shape, ops::tensor const& packed);
  [[nodiscard]] static std::int64_t size(t5_shape const& shape);

  ops::tensor qkv;
  ops::tensor out_proj;
  ops::tensor gate_up_proj;
  ops::tensor down;
};

/// Fills the query, key and value matrices, which `qkv` stacks, and the output's.
void fill_t5_attention(weight_loader const& attention, t5_shape const& shape,
                       ops::tensor const& qkv, ops::tensor const& out_proj);

/// Fills a block's self-attention and MLP. `mlp_index` is the number of the sub-layer that holds
/// the MLP.
void fill_t5_matrices(weight_loader const& block, std::int64_t mlp_index, t5_shape const& shape,
                      t5_matrices const& out);

/// Loads a block's table of relative position biases, FP32 [buckets, num_heads].
[[nodiscard]] ops::tensor load_t5_position_bias(weight_loader const& block, t5_shape const& shape);

[[nodiscard]] ops::norm load_t5_norm(weight_loader const& load, std::string const& name,
                                     t5_shape const& shape);

void t5_mlp(ops::context& context, ops::tensor const& out, ops::tensor const& x,
            t5_matrices const& weights, ops::activation kind);

}  // namespace perflane::models
