#include "models/wan/dit.hpp"

#include <array>
#include <cmath>

#include "models/mlp.hpp"
#include "models/sinusoids.hpp"
#include "models/wan/positions.hpp"

namespace perflane::models::wan {

using ops::activation;
using ops::tensor;

dit::dit(ops::context& context, dit_shape const& shape, weight_source const& weights, dtype type,
         ops::dims const& latent, std::span<int const> timesteps, std::int64_t padding_rows)
    : context_{&context},
      shape_{shape},
      type_{type},
      grid_{latent[1], latent[2] / patch_side, latent[3] / patch_side},
      padding_rows_{padding_rows} {
  auto const hidden_size = shape.hidden_size();
  if (padding_rows > 0) {
    padding_sinks_ = context.constant({shape.num_heads}, [&] {
      return std::vector(shape.num_heads, std::log(static_cast<float>(padding_rows)));
    });
  }
  cos_sin_ = context.constant({grid_.product(), shape.head_dim / 2, 2},
                              [&] { return rope_table(grid_, shape.head_dim); });
  timesteps_ = context.constant({std::ssize(timesteps), shape.freq_dim},
                                [&] { return sinusoids(timesteps, shape.freq_dim); });

  weight_loader const load{context, weights, type};
  patch_embedding_ =
      load.linear({"patch_embedding"}, {hidden_size, shape.channels, 1, patch_side, patch_side});
  head_ = load.linear({"proj_out"}, {shape.channels * patch_side * patch_side, hidden_size});
  auto const text = load.in("condition_embedder.text_embedder");
  text_in_ = text.linear({"linear_1"}, {hidden_size, shape.text_dim});
  text_out_ = text.linear({"linear_2"}, {hidden_size, hidden_size});
  auto const time = load.in("condition_embedder").with_type(dtype::fp32);
  time_in_ = time.linear({"time_embedder.linear_1"}, {hidden_size, shape.freq_dim});
  time_out_ = time.linear({"time_embedder.linear_2"}, {hidden_size, hidden_size});
  time_to_modulation_ = time.linear({"time_proj"}, {6 * hidden_size, hidden_size});

  auto const table = [&](std::int64_t rows) {
    return weight_spec{"scale_shift_table",
                       {1, rows, hidden_size},
                       0.0F,
                       std::sqrt(3.0F / static_cast<float>(hidden_size))};
  };
  tables_ = {.blocks = context.device.take(dtype::fp32, {shape.num_layers, 6, hidden_size}),
             .head = load.table(table(2))[0]};
  for (std::int64_t i = 0; i < shape.num_layers; ++i) {
    load.in("blocks", i).fill(tables_.blocks[i], table(6));
    blocks_.push_back(load_block(load.in("blocks", i)));
  }
}

dit::block dit::load_block(weight_loader const& load) const {
  auto const hidden_size = shape_.hidden_size();
  auto const self = load.in("attn1");
  auto const cross = load.in("attn2");
  return {.qkv = self.linear({"to_q", "to_k", "to_v"}, {hidden_size, hidden_size}),
          .query_norm = self.norm_scale("norm_q.weight", {hidden_size}),
          .key_norm = self.norm_scale("norm_k.weight", {hidden_size}),
          .self_out = self.linear({"to_out.0"}, {hidden_size, hidden_size}),
          .cross_norm = load.norm("norm2", ops::norm_kind::layer, hidden_size, shape_.epsilon),
          .cross_query = cross.linear({"to_q"}, {hidden_size, hidden_size}),
          .cross_kv = cross.linear({"to_k", "to_v"}, {hidden_size, hidden_size}),
          .cross_query_norm = cross.norm_scale("norm_q.weight", {hidden_size}),
          .cross_key_norm = cross.norm_scale("norm_k.weight", {hidden_size}),
          .cross_out = cross.linear({"to_out.0"}, {hidden_size, hidden_size}),
          .up = load.linear({"ffn.net.0.proj"}, {shape_.intermediate_size, hidden_size}),
          .down = load.linear({"ffn.net.2"}, {hidden_size, shape_.intermediate_size})};
}

ops::norm dit::modulated(tensor const& shift, tensor const& scale) const {
  return {.kind = ops::norm_kind::layer,
          .epsilon = shape_.epsilon,
          .scale = scale,
          .shift = shift,
          .scale_offset = 1.0F};
}

ops::norm dit::rms(tensor const& scale) const {
  return {.kind = ops::norm_kind::rms, .epsilon = shape_.epsilon, .scale = scale};
}

float dit::attention_scale() const { return 1 / std::sqrt(static_cast<float>(shape_.head_dim)); }

dit::text_context dit::embed_text(tensor const& text) const {
  auto& ops = context_->ops;
  auto const kept = text.shape[0] - padding_rows_;
  auto const rows = padding_rows_ > 0 ? kept + 1 : kept;
  auto const hidden_size = shape_.hidden_size();
  auto const all = context_->device.take(type_, {shape_.num_layers, rows, 2, hidden_size});
  auto const biases =
      padding_rows_ > 0 ? context_->device.take(type_, {shape_.num_layers, hidden_size}) : tensor{};
  ops::arena::scope const temporaries{context_->device};
  auto const embedded = context_->device.take(type_, {rows, hidden_size});

  mlp(*context_, embedded, text.slice(0, 0, rows), text_in_, text_out_, activation::gelu);
  for (std::int64_t i = 0; i < shape_.num_layers; ++i) {
    auto const keys = all[i].at(1, 0);
    ops.linear(all[i].reshape({rows, 2 * hidden_size}), embedded, blocks_[i].cross_kv,
               activation::none);
    ops.add_norm(keys, {}, {.x = keys}, rms(blocks_[i].cross_key_norm));
    if (biases) {
      fold_padding(biases[i], all[i], blocks_[i]);
    }
  }
  return {all.slice(1, 0, kept), biases};
}

void dit::fold_padding(tensor const& output_bias, tensor const& keys_and_values,
                       block const& own) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const kept = keys_and_values.shape[0] - 1;
  auto const padding = keys_and_values[kept];
  auto const negated = context_->device.take(dtype::fp32, {padding.size()});
  auto const others = keys_and_values.slice(0, 0, kept).reshape({kept, padding.size()});
  ops.copy(negated.reshape(padding.shape), padding);
  ops.weighted_sum(negated, std::array{ops::weighted{-1.0, negated}});
  ops.add_norm(others, {}, {.x = others, .bias = negated}, {});
  ops.linear(output_bias.rows(), padding.slice(0, 1, 1), own.cross_out, activation::none);
}

dit::modulation dit::embed_step(std::int64_t step) const {
  auto& ops = context_->ops;
  auto& memory = context_->device;
  auto const hidden_size = shape_.hidden_size();
  modulation const made{memory.take(dtype::fp32, tables_.blocks.shape),
                        memory.take(dtype::fp32, tables_.head.shape)};
  ops::arena::scope const temporaries{memory};
  auto const hidden = memory.take(dtype::fp32, {1, hidden_size});
  auto const embedded = memory.take(dtype::fp32, {1, hidden_size});
  auto const sixfold = memory.take(dtype::fp32, {1, 6 * hidden_size});

  ops.linear(hidden, timesteps_.slice(0, step, 1), time_in_, activation::none);
  ops.add_norm(hidden, {}, {.x = hidden}, {.after = activation::silu});
  ops.linear(embedded, hidden, time_out_, activation::none);
  ops.add_norm(hidden, {}, {.x = embedded}, {.after = activation::silu});
  ops.linear(sixfold, hidden, time_to_modulation_, activation::none);

  ops::dims const by_block{shape_.num_layers, 6 * hidden_size};
  ops.add_norm(made.blocks.reshape(by_block), {},
               {.x = tables_.blocks.reshape(by_block), .bias = sixfold[0]}, {});
  ops.add_norm(made.head, {}, {.x = tables_.head, .bias = embedded[0]}, {});
  return made;
}

std::optional<sequence_parallel> dit::split_for(comm::rank* rank) const {
  return rank ? std::optional{sequence_parallel{*context_, *rank, grid_.product()}} : std::nullopt;
}

tensor dit::cut_into_patches(tensor const& latent) const {
  return latent.reshape({shape_.channels, grid_[0], grid_[1], patch_side, grid_[2], patch_side});
}

dit::step_start dit::start_step(std::int64_t step, tensor const& latent, comm::rank* rank) const {
  auto& ops = context_->ops;
  auto& memory = context_->device;
  auto const split = split_for(rank);
  auto const own_tokens = (split ? split->own(cos_sin_) : cos_sin_).shape[0];
  step_start const start{embed_step(step), memory.take(type_, {own_tokens, shape_.hidden_size()})};
  ops::arena::scope const temporaries{memory};
  auto const patches = memory.take(type_, {grid_.product(), patch_embedding_.inputs()});
  auto const normed = memory.take(type_, start.x.shape);
  auto const branch = memory.take(type_, start.x.shape);

  // A patch goes in as (channel, dy, dx).
  auto const by_token = cut_into_patches(latent).permute({1, 2, 4, 0, 3, 5});
  ops.copy(patches.reshape(by_token.shape), by_token);
  ops.linear(start.x, split ? split->own(patches) : patches, patch_embedding_, activation::none);

  auto const mod = start.step.blocks[0];
  ops.add_norm(normed, {}, {.x = start.x}, modulated(mod[0], mod[1]));
  self_attention(branch, normed, blocks_[0], split);
  ops.add_norm(start.x, {}, {.x = start.x, .branch = branch, .adaln_gate = mod[2]}, {});
  return start;
}

void dit::predict(tensor const& velocity, step_start const& start, text_context const& text,
                  comm::rank* rank) const {
  auto& ops = context_->ops;
  auto& memory = context_->device;
  ops::arena::scope const temporaries{memory};
  auto const split = split_for(rank);
  auto const x = memory.take(type_, start.x.shape);
  auto const normed = memory.take(type_, x.shape);
  auto const branch = memory.take(type_, x.shape);

  // x, normed and branch are [tokens, hidden_size]. Each add_norm first adds the last branch to x.
  ops::residual residual{.x = start.x};
  for (std::int64_t i = 0; i < shape_.num_layers; ++i) {
    auto const& own = blocks_[i];
    auto const mod = start.step.blocks[i];  // [6, hidden_size]
    if (i > 0) {
      ops.add_norm(normed, x, residual, modulated(mod[0], mod[1]));
      self_attention(branch, normed, own, split);
      residual = {.x = x, .branch = branch, .adaln_gate = mod[2]};
    }
    ops.add_norm(normed, x, residual, own.cross_norm);
    cross_attention(branch, normed, text, i);
    ops.add_norm(normed, x, {.x = x, .branch = branch}, modulated(mod[3], mod[4]));
    mlp(*context_, branch, normed, own.up, own.down, activation::gelu);
    residual = {.x = x, .branch = branch, .adaln_gate = mod[5]};
  }
  ops.add_norm(normed, {}, residual, modulated(start.step.head[0], start.step.head[1]));

  // A patch comes out as (dy, dx, channel).
  auto const patches = memory.take(type_, {grid_.product(), head_.matrix.shape[0]});
  auto const by_patch = cut_into_patches(velocity).permute({1, 2, 4, 3, 5, 0});
  ops.linear(split ? split->own(patches) : patches, normed, head_, activation::none);
  if (split) {
    split->complete(patches);
  }
  ops.copy(by_patch, patches.reshape(by_patch.shape));
}

void dit::attend(tensor const& out, tensor const& query, tensor const& key, tensor const& value,
                 tensor const& sinks) const {
  context_->ops.attention(out.split_width(shape_.num_heads),
                          {.query = query.split_width(shape_.num_heads),
                           .key = key.split_width(shape_.num_heads),
                           .value = value.split_width(shape_.num_heads),
                           .scale = attention_scale(),
                           .sinks = sinks});
}

void dit::self_attention(tensor const& out, tensor const& x, block const& own,
                         std::optional<sequence_parallel> const& split) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const qkv = context_->device.take(type_, {x.shape[0], 3 * x.width()});
  auto const query = qkv.split_width(3).at(1, 0);
  auto const key = qkv.split_width(3).at(1, 1);
  auto const cos_sin = split ? split->own(cos_sin_) : cos_sin_;
  ops.linear(qkv, x, own.qkv, activation::none);  // [tokens, 3 hidden_size]
  // These norms span all heads, so they come before the heads are dealt out.
  ops.norm_rope(query, query, rms(own.query_norm), cos_sin);
  ops.norm_rope(key, key, rms(own.key_norm), cos_sin);
  if (split) {
    split->attend(x.split_width(shape_.num_heads), qkv.split_width(3).split_width(shape_.num_heads),
                  attention_scale());
  } else {
    attend(x, query, key, qkv.split_width(3).at(1, 2));
  }
  ops.linear(out, x, own.self_out, activation::none);
}

void dit::cross_attention(tensor const& out, tensor const& x, text_context const& text,
                          std::int64_t layer) const {
  auto& ops = context_->ops;
  auto const& own = blocks_[layer];
  auto const keys_and_values = text.keys_and_values[layer];
  auto to_out = own.cross_out;
  to_out.bias = text.output_biases ? text.output_biases[layer] : to_out.bias;
  auto const& query = out;  // Not needed again until the last line.
  ops.linear(query, x, own.cross_query, activation::none);
  ops.add_norm(query, {}, {.x = query}, rms(own.cross_query_norm));
  attend(x, query, keys_and_values.at(1, 0), keys_and_values.at(1, 1), padding_sinks_);
  ops.linear(out, x, to_out, activation::none);
}

}  // namespace perflane::models::wan
