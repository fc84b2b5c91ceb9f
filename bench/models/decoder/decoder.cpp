#include "models/decoder/decoder.hpp"

#include <algorithm>

#include "models/mlp.hpp"

namespace perflane::models {

using ops::tensor;

decoder::decoder(ops::context& context, decoder_shape const& shape, weight_source const& source,
                 weight_types types, cache_size cache)
    : context_{&context},
      shape_{shape},
      weights_{context, shape, source, types},
      expert_visits_{context.device.take(dtype::int32, {1})} {
  ops::require(cache.capacity <= shape.max_positions,
               "a sequence is longer than the model's context");
  ops::dims const cached{cache.slots, shape.num_kv_heads, cache.capacity, shape.head_dim};
  for (std::int64_t i = 0; i < shape.num_layers; ++i) {
    caches_.push_back(
        {context.device.take(types.type, cached), context.device.take(types.type, cached)});
  }
  if (!shape.learns_positions()) {
    cos_sin_ = context.constant({cache.capacity, shape.rope.pairs, 2},
                                [&] { return rope_table(shape.rope, cache.capacity); });
  }
  context.ops.fill_bytes(expert_visits_, 0);
}

void decoder::forward(tensor const& out, tensor const& tokens, ops::token_places const& places,
                      layer_reader const& read_layer) const {
  ops::arena::scope const temporaries{context_->device};
  residual_stream states{*context_, weights_.embedding, tokens};  // [rows, hidden_size]
  if (shape_.learns_positions()) {
    states.add_embedding(weights_.positions.slice(0, unused_position_rows, shape_.max_positions),
                         places.positions);
  }
  for (std::int64_t i = 0; i < shape_.num_layers; ++i) {
    forward_layer(states, i, places);
    if (read_layer && i + 1 < shape_.num_layers) {
      read_layer(i, states.summed());
    }
  }
  states.normalise(out, weights_.final_norm);
  if (read_layer) {
    read_layer(shape_.num_layers - 1, out);
  }
}

void decoder::lm_head(tensor const& logits, tensor const& states) const {
  project(*context_, logits, states, weights_.lm_head);
}

void decoder::forward_layer(residual_stream& states, std::size_t index,
                            ops::token_places const& places) const {
  auto const& layer = weights_.layers[index];
  ops::arena::scope const temporaries{context_->device};
  auto const rows_of = [&](std::int64_t width) {
    return context_->device.take(type(), {places.slots.size(), width});
  };
  auto const qkv = rows_of(shape_.qkv_heads() * shape_.head_dim);
  if (shape_.num_experts > 0) {
    states.project(qkv, layer.attention_norm, layer.qkv);
    self_attention(states, qkv, index, places);
    moe(states, rows_of(shape_.hidden_size), layer);
    return;
  }
  auto const intermediate = rows_of(shape_.intermediate_size);
  if (shape_.parallel_residual) {
    auto const normed = rows_of(shape_.hidden_size);
    states.normalise(normed, layer.attention_norm);
    project(*context_, qkv, normed, layer.qkv);
    project(*context_, intermediate, normed, layer.up, shape_.mlp_epilogue());
    self_attention(states, qkv, index, places);
  } else {
    states.project(qkv, layer.attention_norm, layer.qkv);
    self_attention(states, qkv, index, places);
    states.project(intermediate, layer.mlp_norm, layer.up, shape_.mlp_epilogue());
  }
  states.add_linear(intermediate, layer.down);
}

/// Adds the attention of `qkv`, [rows, (num_heads + 2 num_kv_heads) head_dim], to `states`.
void decoder::self_attention(residual_stream& states, tensor const& qkv, std::size_t index,
                             ops::token_places const& places) const {
  auto const& layer = weights_.layers[index];
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const attended =
      context_->device.take(type(), {qkv.shape[0], shape_.num_heads * shape_.head_dim});
  auto const heads = qkv.split_width(shape_.qkv_heads());

  ops.append_to_cache(caches_[index], heads, places, {cos_sin_, layer.q_norm, layer.k_norm});
  ops.attend_to_cache(attended.split_width(shape_.num_heads),
                      {.query = heads.slice(1, 0, shape_.num_heads),
                       .cache = caches_[index],
                       .places = places,
                       .scale = shape_.attention_scale(),
                       .window = shape_.window_of(index),
                       .sinks = layer.sinks});
  states.add_linear(attended, layer.out_proj);
}

/// Adds the mixture of experts to `states`. `normed` is memory for its input.
void decoder::moe(residual_stream& states, tensor const& normed, decoder_layer const& layer) const {
  auto& ops = context_->ops;
  auto& memory = context_->device;
  ops::arena::scope const temporaries{memory};
  auto const rows = normed.shape[0];
  auto const top_k = shape_.experts_per_token;
  auto const logits = memory.take(type(), {rows, shape_.num_experts});
  ops::routing const chosen{.experts = memory.take(dtype::int32, {rows, top_k}),
                            .probs = memory.take(dtype::fp32, {rows, top_k}),
                            .counts = memory.take(dtype::int32, {shape_.num_experts}),
                            .members = memory.take(dtype::int32, {shape_.num_experts, rows})};
  auto const intermediate = memory.take(type(), {rows, top_k, shape_.intermediate_size});
  auto const results = memory.take(type(), {rows, top_k, shape_.hidden_size});

  states.normalise(normed, layer.mlp_norm);
  project(*context_, logits, normed, layer.router);  // [rows, num_experts]
  ops.route(chosen, expert_visits_, logits);
  ops.expert_linear(intermediate, normed.split_width(1), layer.up, chosen, shape_.mlp_epilogue());
  ops.expert_linear(results, intermediate, layer.down, chosen, {});
  ops.mix_experts(states.summed(), results, chosen.probs);
}

std::size_t decoder::shared_bytes() const {
  auto const& layer = weights_.layers.front();
  auto const mlp_bytes = shape_.num_experts > 0
                             ? layer.router.matrix_bytes()
                             : layer.up.matrix_bytes() + layer.down.matrix_bytes();
  return weights_.lm_head.matrix_bytes() +
         caches_.size() * (layer.qkv.matrix_bytes() + layer.out_proj.matrix_bytes() + mlp_bytes);
}

std::size_t decoder::expert_bytes() const {
  auto const& layer = weights_.layers.front();
  return shape_.num_experts == 0
             ? 0
             : (layer.up.matrix_bytes() + layer.down.matrix_bytes()) / shape_.num_experts;
}

std::size_t decoder::attended_bytes(std::int64_t length) const {
  std::int64_t tokens = 0;
  for (std::size_t i = 0; i < caches_.size(); ++i) {
    tokens += shape_.window_of(i) == 0 ? length : std::min(length, shape_.window_of(i));
  }
  return 2 * tokens * shape_.num_kv_heads * shape_.head_dim * size_of(type());
}

}  // namespace perflane::models
