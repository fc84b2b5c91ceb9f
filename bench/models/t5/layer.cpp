#include "models/t5/layer.hpp"

#include <cmath>

#include "models/mlp.hpp"

namespace perflane::models {

using ops::activation;
using ops::tensor;

std::int64_t t5_matrices::size(t5_shape const& shape) {
  return shape.hidden_size * (4 * shape.num_heads * shape.head_dim + 3 * shape.intermediate_size);
}

t5_matrices::t5_matrices(t5_shape const& shape, tensor const& packed) {
  std::int64_t used = 0;
  auto const next = [&](std::int64_t outputs, std::int64_t inputs) {
    used += outputs * inputs;
    return packed.slice(0, used - outputs * inputs, outputs * inputs).reshape({outputs, inputs});
  };
  auto const inner = shape.num_heads * shape.head_dim;
  qkv = next(3 * inner, shape.hidden_size);
  out_proj = next(shape.hidden_size, inner);
  gate_up_proj = next(2 * shape.intermediate_size, shape.hidden_size);
  down = next(shape.hidden_size, shape.intermediate_size);
}

void fill_t5_attention(weight_loader const& attention, t5_shape const& shape, tensor const& qkv,
                       tensor const& out_proj) {
  ops::dims const each{shape.num_heads * shape.head_dim, shape.hidden_size};
  auto const parts = qkv.reshape({3, each[0], each[1]});
  // T5 does not scale its scores, so seeded queries must.
  attention.fill_matrix(parts[0], "q", each, 1 / std::sqrt(static_cast<float>(shape.head_dim)));
  attention.fill_matrix(parts[1], "k", each);
  attention.fill_matrix(parts[2], "v", each);
  attention.fill_matrix(out_proj, "o", out_proj.shape);
}

void fill_t5_matrices(weight_loader const& block, std::int64_t mlp_index, t5_shape const& shape,
                      t5_matrices const& out) {
  fill_t5_attention(block.in("layer.0.SelfAttention"), shape, out.qkv, out.out_proj);
  auto const dense = block.in("layer", mlp_index).in("DenseReluDense");
  auto const gate_up_proj =
      out.gate_up_proj.reshape({2, shape.intermediate_size, shape.hidden_size});
  dense.fill_matrix(gate_up_proj[0], "wi_0", {shape.intermediate_size, shape.hidden_size});
  dense.fill_matrix(gate_up_proj[1], "wi_1", {shape.intermediate_size, shape.hidden_size});
  dense.fill_matrix(out.down, "wo", out.down.shape);
}

tensor load_t5_position_bias(weight_loader const& block, t5_shape const& shape) {
  return block.in("layer.0.SelfAttention")
      .table({"relative_attention_bias.weight", {shape.buckets, shape.num_heads}, 0.0F, 1.0F});
}

ops::norm load_t5_norm(weight_loader const& load, std::string const& name, t5_shape const& shape) {
  return load.norm(name, ops::norm_kind::rms, shape.hidden_size, shape.epsilon);
}

void t5_mlp(ops::context& context, tensor const& out, tensor const& x, t5_matrices const& weights,
            activation kind) {
  gated_mlp(context, out, x, {weights.gate_up_proj}, {weights.down}, kind);
}

}  // namespace perflane::models
