#include "models/t5/layer.hpp"

#include <cmath>

#include "models/mlp.hpp"

namespace perflane::models {

using ops::activation;
using ops::tensor;

std::int64_t t5_matrices::size(t5_shape const& shape) {
  return shape.width * (4 * shape.heads * shape.head_width + 3 * shape.hidden);
}

t5_matrices::t5_matrices(t5_shape const& shape, tensor const& packed) {
  std::int64_t used = 0;
  auto const next = [&](std::int64_t outputs, std::int64_t inputs) {
    used += outputs * inputs;
    return packed.slice(0, used - outputs * inputs, outputs * inputs).reshape({outputs, inputs});
  };
  auto const inner = shape.heads * shape.head_width;
  qkv = next(3 * inner, shape.width);
  attention_out = next(shape.width, inner);
  gate_and_up = next(2 * shape.hidden, shape.width);
  down = next(shape.width, shape.hidden);
}

void fill_t5_attention(weight_loader const& attention, t5_shape const& shape, tensor const& qkv,
                       tensor const& attention_out) {
  ops::dims const each{shape.heads * shape.head_width, shape.width};
  auto const parts = qkv.reshape({3, each[0], each[1]});
  // T5 does not scale its scores, so seeded queries must.
  attention.fill_matrix(parts[0], "q", each, 1 / std::sqrt(static_cast<float>(shape.head_width)));
  attention.fill_matrix(parts[1], "k", each);
  attention.fill_matrix(parts[2], "v", each);
  attention.fill_matrix(attention_out, "o", attention_out.shape);
}

void fill_t5_matrices(weight_loader const& block, std::int64_t network, t5_shape const& shape,
                      t5_matrices const& out) {
  fill_t5_attention(block.in("layer.0.SelfAttention"), shape, out.qkv, out.attention_out);
  auto const dense = block.in("layer", network).in("DenseReluDense");
  auto const gate_and_up = out.gate_and_up.reshape({2, shape.hidden, shape.width});
  dense.fill_matrix(gate_and_up[0], "wi_0", {shape.hidden, shape.width});
  dense.fill_matrix(gate_and_up[1], "wi_1", {shape.hidden, shape.width});
  dense.fill_matrix(out.down, "wo", out.down.shape);
}

tensor load_t5_position_bias(weight_loader const& block, t5_shape const& shape) {
  return block.in("layer.0.SelfAttention")
      .table({"relative_attention_bias.weight", {shape.buckets, shape.heads}, 0.0F, 1.0F});
}

ops::norm load_t5_norm(weight_loader const& load, std::string const& name, t5_shape const& shape) {
  return load.norm(name, ops::norm_kind::rms, shape.width, shape.epsilon);
}

void t5_feed_forward(ops::context& context, tensor const& out, tensor const& x,
                     t5_matrices const& weights, activation gate) {
  gated_feed_forward(context, out, x, {weights.gate_and_up}, {weights.down}, gate);
}

}  // namespace perflane::models
