#include "models/blip2/layers.hpp"

#include <cmath>

#include "models/mlp.hpp"

namespace perflane::models::blip2 {

using ops::tensor;

ops::norm load_layer_norm(weight_loader const& load, std::string const& name,
                          stack_shape const& shape) {
  return load.norm(name, ops::norm_kind::layer, shape.hidden_size, shape.epsilon);
}

head_projection::head_projection(ops::arena& memory, dtype type, stack_shape const& shape,
                                 std::int64_t parts, std::int64_t input_width)
    : matrix_{memory.take(type, {shape.num_heads, parts, shape.head_dim(), input_width})},
      bias_{memory.take(type, {shape.num_heads, parts, shape.head_dim()})} {}

void head_projection::fill(weight_loader const& load, std::string const& layer, std::int64_t first,
                           std::int64_t count) const {
  auto const matrix = matrix_.slice(1, first, count).permute({1, 0, 2, 3});
  auto const bias = bias_.slice(1, first, count).permute({1, 0, 2});
  load.fill_matrix(matrix, layer, {bias.size(), matrix.width()});
  load.fill(bias, {layer + ".bias", {bias.size()}, 0.0F, 0.05F});
}

tensor head_projection::apply(ops::context& context, tensor const& x) const {
  auto const out = context.device.take(
      x.type, {x.shape[0], x.shape[1] * bias_.shape[0], bias_.shape[1], bias_.width()});
  context.ops.linear(out.reshape({x.shape[0] * x.shape[1], bias_.size()}), x.rows(),
                     {matrix_.rows(), bias_.reshape({bias_.size()})}, ops::activation::none);
  return out;
}

void attend(ops::context& context, tensor const& out, tensor const& queries,
            tensor const& keys_and_values, ops::linear_weights const& projection) {
  ops::arena::scope const temporaries{context.device};
  auto const query = queries.at(2, 0);
  auto const parts = keys_and_values.shape[2];
  auto const attended = context.device.take(out.type, query.shape);
  context.ops.attention(attended, {.query = query,
                                   .key = keys_and_values.at(2, parts - 2),
                                   .value = keys_and_values.at(2, parts - 1),
                                   .scale = 1 / std::sqrt(static_cast<float>(query.width()))});
  context.ops.linear(out.rows(), attended.reshape(out.rows().shape), projection,
                     ops::activation::none);
}

mlp_block::mlp_block(weight_loader const& load, stack_shape const& shape, char const* up_layer,
                     char const* down_layer)
    : up{load.linear({up_layer}, {shape.intermediate_size, shape.hidden_size})},
      down{load.linear({down_layer}, {shape.hidden_size, shape.intermediate_size})},
      activation{shape.activation} {}

void mlp_block::apply(ops::context& context, tensor const& out, tensor const& x) const {
  models::mlp(context, out.rows(), x.rows(), up, down, activation);
}

tensor for_each_image(tensor const& rows, std::int64_t images) {
  return {rows.address, rows.type, {rows.shape[0], images, rows.width()}, {rows.strides[0], 0, 1}};
}

}  // namespace perflane::models::blip2
