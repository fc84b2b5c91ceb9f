#include "models/t5/encoder.hpp"

#include <cmath>

namespace perflane::models {

using ops::activation;
using ops::tensor;

t5_encoder::t5_encoder(ops::context& context, t5_shape const& shape, weight_source const& weights,
                       dtype type, ops::placement where, std::int64_t max_tokens,
                       std::string const& prefix)
    : context_{&context}, shape_{shape}, type_{type}, offloaded_{where == ops::placement::host} {
  auto& home = offloaded_ ? context.host : context.device;
  weight_loader const load{context, weights, type, prefix};
  embedding_ = home.take(type, {shape.vocab_size, shape.hidden_size});
  load.fill(embedding_, {"shared.weight", embedding_.shape, 0.0F, std::sqrt(3.0F)});
  for (std::int64_t i = 0; i < shape.num_layers; ++i) {
    add_layer(load.in("encoder.block", i), home);
  }
  final_norm_ = load_t5_norm(load, "encoder.final_layer_norm", shape);

  std::vector<std::int32_t> buckets;
  for (auto distance = 1 - max_tokens; distance < max_tokens; ++distance) {
    buckets.push_back(position_bucket(shape, distance));
  }
  buckets_ = context.constant(ops::host_view(buckets));
}

void t5_encoder::add_layer(weight_loader const& block, ops::arena& home) {
  bool const has_own_bias = layers_.empty() || !shape_.shares_position_bias;
  layers_.push_back({.packed_matrices = home.take(type_, {t5_matrices::size(shape_)}),
                     .position_bias = has_own_bias ? load_t5_position_bias(block, shape_)
                                                   : layers_.front().position_bias,
                     .attention_norm = load_t5_norm(block, "layer.0.layer_norm", shape_),
                     .mlp_norm = load_t5_norm(block, "layer.1.layer_norm", shape_)});
  fill_t5_matrices(block, 1, shape_, {shape_, layers_.back().packed_matrices});
}

void t5_encoder::encode(tensor const& out, tensor const& ids,
                        std::span<std::int64_t const> lengths) const {
  ops::arena::scope const temporaries{context_->device};
  auto const x = context_->device.take(type_, out.shape);
  context_->ops.gather(x, embedding_, ids);
  encode_embedded(out, x, lengths);
}

void t5_encoder::encode_embedded(tensor const& out, tensor const& x,
                                 std::span<std::int64_t const> lengths) const {
  auto& ops = context_->ops;
  auto& memory = context_->device;
  ops::arena::scope const temporaries{memory};
  auto const normed = memory.take(type_, out.shape);
  auto const branch = memory.take(type_, out.shape);
  auto const staged = offloaded_ ? memory.take(type_, {t5_matrices::size(shape_)}) : tensor{};

  // x, normed and branch are [tokens, hidden_size]. Each add_norm first adds the last branch to x.
  ops::residual residual{.x = x};
  for (auto const& own : layers_) {
    if (offloaded_) {
      ops.fetch(staged, own.packed_matrices);
    }
    t5_matrices const weights{shape_, offloaded_ ? staged : own.packed_matrices};
    ops.add_norm(normed, x, residual, own.attention_norm);
    self_attention(branch, normed, own, weights, lengths);
    residual.branch = branch;
    ops.add_norm(normed, x, residual, own.mlp_norm);
    t5_mlp(*context_, branch, normed, weights, shape_.activation);
  }
  ops.add_norm(out, {}, residual, final_norm_);
}

void t5_encoder::self_attention(tensor const& out, tensor const& x, layer const& own,
                                t5_matrices const& weights,
                                std::span<std::int64_t const> lengths) const {
  auto& ops = context_->ops;
  auto& memory = context_->device;
  ops::arena::scope const temporaries{memory};
  auto const tokens = x.shape[0];
  auto const heads = shape_.num_heads;
  auto const qkv = memory.take(type_, {tokens, 3, heads, shape_.head_dim});
  auto const attended = memory.take(type_, {tokens, heads * shape_.head_dim});
  auto const by_distance = memory.take(dtype::fp32, {buckets_.size(), heads});

  ops.linear(qkv.reshape({tokens, 3 * attended.width()}), x, {weights.qkv}, activation::none);
  ops.gather(by_distance, own.position_bias, buckets_);
  std::int64_t first = 0;
  for (auto const length : lengths) {
    ops::require(2 * length - 1 <= buckets_.size(),
                 "a text is longer than the encoder was made for");
    // bias[head, q, k] depends on k - q alone, so strides spread one column over the whole matrix.
    tensor const bias{.address = by_distance[buckets_.size() / 2].address,
                      .shape = {heads, length, length},
                      .strides = {1, -heads, heads}};
    auto const text = qkv.slice(0, first, length);
    ops.attention(
        attended.slice(0, first, length).split_width(heads),
        {.query = text.at(1, 0), .key = text.at(1, 1), .value = text.at(1, 2), .bias = bias});
    first += length;
  }
  ops.linear(out, attended, {weights.out_proj}, activation::none);
}

}  // namespace perflane::models
