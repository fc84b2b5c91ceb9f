#include "models/sdxl/layers.hpp"

#include <array>
#include <cmath>

namespace perflane::models::sdxl {

using ops::activation;
using ops::tensor;

convolution layer_loader::conv(weight_loader const& load, char const* name, std::int64_t in,
                               std::int64_t out) const {
  return padded_conv(load, name, {out, in, 3, 3}, in, out);
}

convolution layer_loader::padded_conv(weight_loader const& load, char const* name,
                                      ops::dims const& stored, std::int64_t in,
                                      std::int64_t out) const {
  convolution const made{context->device.take(type, {out, 1, stored[2], stored[3], in}),
                         context->device.take(dtype::fp32, {out})};
  context->ops.fill_bytes(made.filter, 0);
  context->ops.fill_bytes(made.bias, 0);
  auto const used = made.filter.slice(0, 0, stored[0]).slice(4, 0, stored[1]);
  load.fill_matrix(used.permute({0, 4, 1, 2, 3}), name, stored);
  load.fill_bias(made.bias.slice(0, 0, stored[0]), name);
  return made;
}

upsampling_conv layer_loader::upsampler(weight_loader const& load, std::int64_t width) const {
  return load_upsampling_conv(*context, load, "upsamplers.0.conv", type, width, width);
}

group_norm layer_loader::norm_and_silu(weight_loader const& load, char const* name,
                                       std::int64_t channels) const {
  auto how = load.norm(name, ops::norm_kind::layer, channels, epsilon);
  how.after = activation::silu;
  return {how, groups};
}

group_norm layer_loader::attention_norm(weight_loader const& load, char const* name,
                                        std::int64_t channels) const {
  return {load.norm(name, ops::norm_kind::layer, channels, 1e-6F), groups};
}

resnet_block layer_loader::resnet(weight_loader const& load, std::int64_t in,
                                  std::int64_t out) const {
  return {.first_norm = norm_and_silu(load, "norm1", in),
          .first = conv(load, "conv1", in, out),
          .second_norm = norm_and_silu(load, "norm2", out),
          .second = conv(load, "conv2", out, out),
          .shortcut =
              in == out ? ops::linear_weights{} : load.linear({"conv_shortcut"}, {out, in, 1, 1})};
}

tensor repeated(tensor const& x, std::int64_t count) {
  tensor all{x.address, x.type, {count}, {0}};
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    all.shape.push_back(x.shape[axis]);
    all.strides.push_back(x.strides[axis]);
  }
  return all;
}

tensor take_like(ops::context& context, tensor const& x, std::int64_t channels) {
  auto shape = x.shape;
  shape[shape.rank() - 1] = channels;
  return context.device.take(x.type, shape);
}

void copy_scaled(ops::context& context, tensor const& out, tensor const& x, double factor) {
  ops::arena::scope const temporaries{context.device};
  auto const scaled = context.device.take(dtype::fp32, x.shape);
  context.ops.weighted_sum(scaled, std::array{ops::weighted{factor, x}});
  context.ops.copy(out, scaled);
}

void convolve(ops::context& context, tensor const& out, tensor const& x, convolution const& layer,
              activation after) {
  context.ops.conv3d(out, x, layer.filter);
  context.ops.add_norm(out, {}, {.x = out, .bias = layer.bias}, {.after = after});
}

tensor upsample(ops::context& context, tensor const& x, upsampling_conv const& layer) {
  auto const out =
      context.device.take(x.type, {x.shape[0], 2 * x.shape[1], 2 * x.shape[2], layer.outputs()});
  upsample_and_convolve(context, out, x, layer);
  context.ops.add_norm(out, {}, {.x = out, .bias = layer.bias}, {});
  return out;
}

void resnet(ops::context& context, tensor const& out, tensor const& x, resnet_block const& block,
            tensor const& time_bias) {
  auto& device = context.ops;
  ops::arena::scope const temporaries{context.device};
  auto const hidden = take_like(context, x, out.width());
  {
    ops::arena::scope const first_half{context.device};
    auto const normed = take_like(context, x, x.width());
    device.group_norm(normed, {x, block.first_norm.groups}, block.first_norm.how);
    device.conv3d(hidden, normed, block.first.filter);
  }
  auto const branch = take_like(context, x, out.width());
  device.group_norm(hidden, {hidden, block.second_norm.groups, block.first.bias, time_bias},
                    block.second_norm.how);
  device.conv3d(branch, hidden, block.second.filter);

  auto skip = x;
  if (block.shortcut.matrix) {
    skip = hidden;
    device.linear(skip.rows(), x.rows(), block.shortcut, activation::none);
  }
  device.add_norm(out, {}, {.x = skip, .branch = branch, .bias = block.second.bias}, {});
}

void self_attention(ops::context& context, tensor const& out, tensor const& x,
                    ops::linear_weights const& to_qkv, ops::linear_weights const& to_out,
                    std::int64_t num_heads, tensor const& bias) {
  ops::arena::scope const temporaries{context.device};
  auto const qkv = take_like(context, x, 3 * x.width());
  auto const attended = take_like(context, x, x.width());
  context.ops.linear(qkv.rows(), x.rows(), to_qkv, activation::none);
  auto const parts = qkv.split_width(3).split_width(num_heads);  // [batch, tokens, 3, heads, dim]
  context.ops.attention(attended.split_width(num_heads),
                        {.query = parts.at(2, 0),
                         .key = parts.at(2, 1),
                         .value = parts.at(2, 2),
                         .scale = 1 / std::sqrt(static_cast<float>(parts.width())),
                         .bias = bias});
  context.ops.linear(out.rows(), attended.rows(), to_out, activation::none);
}

}  // namespace perflane::models::sdxl
