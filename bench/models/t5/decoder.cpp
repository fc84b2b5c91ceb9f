#include "models/t5/decoder.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace perflane::models {

using ops::activation;
using ops::tensor;

t5_decoder::t5_decoder(ops::context& context, t5_shape const& shape, weight_source const& weights,
                       tensor const& embedding, t5_cache_size cache, std::string const& prefix)
    : context_{&context},
      shape_{shape},
      type_{embedding.type},
      cache_{cache},
      embedding_{embedding},
      head_{embedding} {
  ops::require(shape.shares_position_bias, "the decoder needs one table of position biases");
  weight_loader const load{context, weights, type_, prefix};
  for (std::int64_t i = 0; i < shape.num_decoder_layers; ++i) {
    add_layer(load.in("decoder.block", i));
  }
  final_norm_ = load_t5_norm(load, "decoder.final_layer_norm", shape);
  if (shape.scales_output) {
    context.ops.weighted_sum(
        final_norm_.scale,
        std::array{ops::weighted{1 / std::sqrt(static_cast<double>(shape.hidden_size)),
                                 final_norm_.scale}});
  }
  // transformers 5 calls every T5's head tied, and unties it when the checkpoint holds another.
  // Seeded weights have one too: with a random embedding as its head, a text repeats one token.
  if (!shape.tied_embeddings || weights.offers(prefix + "lm_head.weight")) {
    head_ = context.device.take(type_, embedding.shape);
    load.fill_matrix(head_, "lm_head", head_.shape);
  }
  make_tables(load_t5_position_bias(load.in("decoder.block", 0), shape));
}

void t5_decoder::add_layer(weight_loader const& block) {
  auto& memory = context_->device;
  auto const cache_of = [&](std::int64_t tokens) {
    ops::dims const each{cache_.slots, shape_.num_heads, tokens, shape_.head_dim};
    return ops::kv_cache{memory.take(type_, each), memory.take(type_, each)};
  };
  layer const added{.matrices = {shape_, memory.take(type_, {t5_matrices::size(shape_)})},
                    .cross_qkv = memory.take(type_, {3 * inner_dim(), shape_.hidden_size}),
                    .cross_out = memory.take(type_, {shape_.hidden_size, inner_dim()}),
                    .attention_norm = load_t5_norm(block, "layer.0.layer_norm", shape_),
                    .cross_norm = load_t5_norm(block, "layer.1.layer_norm", shape_),
                    .mlp_norm = load_t5_norm(block, "layer.2.layer_norm", shape_),
                    .self_cache = cache_of(cache_.capacity),
                    .cross_cache = cache_of(cache_.input_tokens)};
  fill_t5_matrices(block, 2, shape_, added.matrices);
  fill_t5_attention(block.in("layer.1.EncDecAttention"), shape_, added.cross_qkv, added.cross_out);
  layers_.push_back(added);
}

void t5_decoder::make_tables(tensor const& position_bias) {
  auto const integers = [&](std::int64_t count, auto const& value_at) {
    std::vector<std::int32_t> values(count);
    for (std::int64_t i = 0; i < count; ++i) {
      values[i] = static_cast<std::int32_t>(value_at(i));
    }
    return context_->constant(ops::host_view(values));
  };
  bias_by_distance_ = context_->device.take(dtype::fp32, {cache_.capacity, shape_.num_heads});
  context_->ops.gather(bias_by_distance_, position_bias,
                       integers(cache_.capacity, [&](auto distance) {
                         return past_position_bucket(shape_, distance);
                       }));
  auto const length = cache_.input_tokens;
  input_places_ = {integers(cache_.slots * length, [&](auto row) { return row / length; }),
                   integers(cache_.slots * length, [&](auto row) { return row % length; })};
  input_ends_ =
      integers(std::max(cache_.slots, cache_.capacity), [&](auto /*row*/) { return length - 1; });
}

void t5_decoder::read_input(tensor const& encoded) const {
  auto const rows = encoded.shape[0];
  ops::require(rows % cache_.input_tokens == 0,
               "the decoder was made for inputs of another length");
  ops::arena::scope const temporaries{context_->device};
  auto const keys_and_values = context_->device.take(type_, {rows, 2 * inner_dim()});
  for (auto const& own : layers_) {
    context_->ops.linear(keys_and_values, encoded,
                         {own.cross_qkv.slice(0, inner_dim(), 2 * inner_dim())}, activation::none);
    context_->ops.append_to_cache(own.cross_cache,
                                  keys_and_values.split_width(2 * shape_.num_heads),
                                  input_places_.slice(0, rows), {});
  }
}

void t5_decoder::forward(tensor const& out, tensor const& tokens,
                         ops::token_places const& places) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  // All three are [rows, hidden_size]. Each add_norm first adds the last branch to x.
  auto const x = context_->device.take(type_, out.shape);
  auto const normed = context_->device.take(type_, out.shape);
  auto const branch = context_->device.take(type_, out.shape);

  ops.gather(x, embedding_, tokens);
  ops::residual residual{.x = x};
  for (auto const& own : layers_) {
    ops.add_norm(normed, x, residual, own.attention_norm);
    self_attention(branch, normed, own, places);
    residual.branch = branch;
    ops.add_norm(normed, x, residual, own.cross_norm);
    cross_attention(branch, normed, own, places.slots);
    ops.add_norm(normed, x, residual, own.mlp_norm);
    t5_mlp(*context_, branch, normed, own.matrices, shape_.activation);
  }
  ops.add_norm(out, {}, residual, final_norm_);
}

void t5_decoder::lm_head(tensor const& logits, tensor const& states) const {
  context_->ops.linear(logits, states, {head_}, activation::none);
}

void t5_decoder::self_attention(tensor const& out, tensor const& x, layer const& own,
                                ops::token_places const& places) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const qkv = context_->device.take(type_, {x.shape[0], 3 * inner_dim()});
  auto const attended = context_->device.take(type_, {x.shape[0], inner_dim()});
  auto const heads = qkv.split_width(3 * shape_.num_heads);
  ops.linear(qkv, x, {own.matrices.qkv}, activation::none);
  ops.append_to_cache(own.self_cache, heads, places, {});
  ops.attend_to_cache(attended.split_width(shape_.num_heads),
                      {.query = heads.slice(1, 0, shape_.num_heads),
                       .cache = own.self_cache,
                       .places = places,
                       .bias = bias_by_distance_});
  ops.linear(out, attended, {own.matrices.out_proj}, activation::none);
}

void t5_decoder::cross_attention(tensor const& out, tensor const& x, layer const& own,
                                 tensor const& slots) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const query = context_->device.take(type_, {x.shape[0], inner_dim()});
  auto const attended = context_->device.take(type_, query.shape);
  ops.linear(query, x, {own.cross_qkv.slice(0, 0, inner_dim())}, activation::none);
  ops.attend_to_cache(attended.split_width(shape_.num_heads),
                      {.query = query.split_width(shape_.num_heads),
                       .cache = own.cross_cache,
                       .places = {slots, input_ends_.slice(0, 0, slots.size())}});
  ops.linear(out, attended, {own.cross_out}, activation::none);
}

}  // namespace perflane::models
