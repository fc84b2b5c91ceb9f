#include "models/decoder/decoder.hpp"

#include "models/mlp.hpp"

namespace perflane::models {

using ops::activation;
using ops::tensor;

decoder::decoder(ops::context& context, decoder_shape const& shape, weight_source const& source,
                 weight_types types, cache_size cache)
    : context_{&context},
      shape_{shape},
      weights_{context, shape, source, types},
      expert_visits_{context.device.take(dtype::int32, {1})} {
  ops::require(cache.capacity <= shape.context, "a sequence is longer than the model's context");
  ops::dims const cached{cache.slots, shape.kv_heads, cache.capacity, shape.head_width};
  for (std::int64_t i = 0; i < shape.layers; ++i) {
    caches_.push_back(
        {context.device.take(types.type, cached), context.device.take(types.type, cached)});
  }
  if (!shape.learns_positions()) {
    rotations_ = context.constant({cache.capacity, shape.rotary.pairs, 2},
                                  [&] { return rotation_table(shape.rotary, cache.capacity); });
  }
  context.ops.fill_bytes(expert_visits_, 0);
}

void decoder::advance(tensor const& out, tensor const& tokens,
                      ops::token_places const& places) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const x = context_->device.take(type(), out.shape);
  auto const normed = context_->device.take(type(), out.shape);
  auto const branch = context_->device.take(type(), out.shape);

  ops::residual stream{.x = x};
  ops.gather(x, weights_.embedding, tokens);
  if (shape_.learns_positions()) {
    ops.gather(branch, weights_.positions.slice(0, unused_position_rows, shape_.context),
               places.positions);
    stream.branch = branch;
  }
  for (std::size_t i = 0; i < caches_.size(); ++i) {
    auto const& layer = weights_.layers[i];
    ops.add_norm(normed, x, stream, layer.attention_norm);
    attend(branch, normed, layer, caches_[i], places);
    stream.branch = branch;
    if (shape_.parallel_branches) {
      ops.add_norm(x, {}, stream, {});
    } else {
      ops.add_norm(normed, x, stream, layer.network_norm);
    }
    if (shape_.experts > 0) {
      apply_experts(branch, normed, layer);
    } else {
      apply_network(branch, normed, layer);
    }
  }
  ops.add_norm(out, {}, stream, weights_.final_norm);
}

void decoder::predict(tensor const& logits, tensor const& states) const {
  context_->ops.linear(logits, states, weights_.head, activation::none);
}

void decoder::attend(tensor const& out, tensor const& x, decoder_layer const& layer,
                     ops::kv_cache const& cache, ops::token_places const& places) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const rows = x.shape[0];
  auto const qkv = context_->device.take(type(), {rows, shape_.qkv_heads() * shape_.head_width});
  auto const mixed = context_->device.take(type(), {rows, shape_.heads * shape_.head_width});
  auto const heads = qkv.split_width(shape_.qkv_heads());

  ops.linear(qkv, x, layer.qkv, activation::none);
  ops.append_to_cache(cache, heads, places, rotations_);
  ops.attend_to_cache(mixed.split_width(shape_.heads),
                      {heads.slice(1, 0, shape_.heads), cache, places, shape_.attention_scale()});
  ops.linear(out, mixed, layer.attention_out, activation::none);
}

void decoder::apply_network(tensor const& out, tensor const& x, decoder_layer const& layer) const {
  auto* const network = shape_.gated ? gated_feed_forward : feed_forward;
  network(*context_, out, x, layer.up, layer.down, shape_.activation);
}

void decoder::apply_experts(tensor const& out, tensor const& x, decoder_layer const& layer) const {
  auto& ops = context_->ops;
  auto& memory = context_->device;
  ops::arena::scope const temporaries{memory};
  auto const rows = x.shape[0];
  auto const picks = shape_.experts_per_token;
  auto const logits = memory.take(type(), {rows, shape_.experts});
  ops::routing const chosen{.experts = memory.take(dtype::int32, {rows, picks}),
                            .shares = memory.take(dtype::fp32, {rows, picks}),
                            .counts = memory.take(dtype::int32, {shape_.experts}),
                            .members = memory.take(dtype::int32, {shape_.experts, rows})};
  auto const both = memory.take(type(), {rows, picks, shape_.up_width()});
  auto const hidden = memory.take(type(), {rows, picks, shape_.hidden});
  auto const results = memory.take(type(), {rows, picks, shape_.width});

  ops.linear(logits, x, layer.router, activation::none);
  ops.route(chosen, expert_visits_, logits);
  ops.expert_linear(both, x.split_width(1), layer.experts_up, chosen);
  ops.gate(hidden.rows(), both.rows().split_width(2), shape_.activation);
  ops.expert_linear(results, hidden, layer.experts_down, chosen);
  ops.mix_experts(out, results, chosen.shares);
}

decoding_traffic decoder::traffic() const {
  auto const bytes_of = [](std::initializer_list<tensor> parts) {
    double bytes = 0;
    for (auto const& part : parts) {
      bytes += part ? static_cast<double>(part.bytes()) : 0.0;
    }
    return bytes;
  };
  auto const& layer = weights_.layers.front();
  auto const layers = static_cast<double>(shape_.layers);
  return {.per_step = bytes_of({weights_.head.matrix}) +
                      layers * bytes_of({layer.qkv.matrix, layer.attention_out.matrix,
                                         layer.up.matrix, layer.down.matrix, layer.router.matrix}),
          .per_expert_visit = shape_.experts == 0 ? 0.0
                                                  : bytes_of({layer.experts_up.matrices[0],
                                                              layer.experts_down.matrices[0]}),
          .per_cached_token = 2 * layers * bytes_of({caches_.front().keys[0].at(1, 0)})};
}

}  // namespace perflane::models
