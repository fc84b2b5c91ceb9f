#pragma once

// What the vision encoder and the Q-Former have in common.
//
// Their activations are [tokens, images, hidden_size], and their projections are ordered by head.
// The heads of all images are then evenly spaced, so one call of attention serves a whole batch.

#include <cstdint>
#include <string>

#include "models/blip2/shape.hpp"
#include "models/weights/weight_source.hpp"

namespace perflane::models::blip2 {

[[nodiscard]] ops::norm load_layer_norm(weight_loader const& load, std::string const& name,
                                        stack_shape const& shape);

/// Some of the query, key and value projections as one product, ordered by head and then by part.
class head_projection {
 public:
  /// Takes the weights' memory from the arena, and leaves it for `fill`.
  head_projection(ops::arena& memory, dtype type, stack_shape const& shape, std::int64_t parts,
                  std::int64_t input_width);

  /// Fills `count` parts, from number `first` on, from a layer of the checkpoint that stacks them.
  void fill(weight_loader const& load, std::string const& layer, std::int64_t first,
            std::int64_t count) const;

  /// Projects `x` to [tokens, images * num_heads, parts, head_dim], which it takes from the
  /// device's arena.
  [[nodiscard]] ops::tensor apply(ops::context& context, ops::tensor const& x) const;

 private:
  ops::tensor matrix_;  // [num_heads, parts, head_dim, input width]
  ops::tensor bias_;    // [num_heads, parts, head_dim]
};

/// Attention and its output projection. The parts of the two inputs, as head_projection gives them,
/// begin with the query and end with the key and the value; they may be one tensor.
void attend(ops::context& context, ops::tensor const& out, ops::tensor const& queries,
            ops::tensor const& keys_and_values, ops::linear_weights const& projection);

/// A layer's MLP, with its weights.
struct mlp_block {
  mlp_block(weight_loader const& load, stack_shape const& shape, char const* up_layer,
            char const* down_layer);

  void apply(ops::context& context, ops::tensor const& out, ops::tensor const& x) const;

  ops::linear_weights up;
  ops::linear_weights down;
  ops::activation activation;
};

/// A view of [rows, width] as [rows, images, width], the same for every image.
[[nodiscard]] ops::tensor for_each_image(ops::tensor const& rows, std::int64_t images);

}  // namespace perflane::models::blip2
