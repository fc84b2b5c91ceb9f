#include "models/cosmos/dit.hpp"

#include <cmath>
#include <vector>

#include "models/mlp.hpp"
#include "models/sinusoids.hpp"
#include "models/wan/positions.hpp"

namespace perflane::models::cosmos {
namespace {

using ops::activation;
using ops::tensor;
using wan::patch_side;

constexpr float norm_epsilon = 1e-6F;

double rounded_time(double sigma) {
  constexpr int bf16_digits = 8;
  int exponent = 0;
  double const fraction = std::frexp(std::floor(1000 * sigma) / 1000, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, bf16_digits)), exponent - bf16_digits);
}

/// A view of a latent as [frames, rows, columns, channels, dy, dx].
tensor patches_of(tensor const& latent, ops::dims const& grid) {
  return latent.reshape({latent.shape[0], grid[0], grid[1], patch_side, grid[2], patch_side})
      .permute({1, 2, 4, 0, 3, 5});
}

/// A layer norm by one norm's shift and scale.
ops::norm modulated(tensor const& modulation) {
  return {.kind = ops::norm_kind::layer,
          .epsilon = norm_epsilon,
          .scale = modulation[1],
          .shift = modulation[0],
          .scale_offset = 1.0F};
}

}  // namespace

dit::dit(ops::context& context, dit_shape const& shape, weight_source const& weights, dtype type,
         ops::dims const& latent, std::span<double const> sigmas, conventions form)
    : context_{&context},
      shape_{shape},
      type_{type},
      form_{form},
      grid_{latent[1], latent[2] / patch_side, latent[3] / patch_side},
      weights_{context, shape, weights, type} {
  cos_sin_ = context.constant({grid_.product(), shape.head_dim / 2, 2}, [&] {
    return wan::rope_table(grid_, shape.head_dim, shape.rope_scale);
  });
  std::vector<double> times;
  times.reserve(sigmas.size());
  for (double const sigma : sigmas) {
    times.push_back(form.rounds_time ? rounded_time(sigma) : sigma);
  }
  times_ = context.constant({std::ssize(times), shape.hidden_size()},
                            [&] { return sinusoids(times, shape.hidden_size()); });
}

dit::text_context dit::embed_text(tensor const& text) const {
  auto const rows = text.shape[0];
  auto const all = context_->device.take(type_, {shape_.num_layers, 2, rows, shape_.hidden_size()});
  ops::arena::scope const temporaries{context_->device};
  auto const projected = context_->device.take(type_, {rows, shape_.text_dim});

  context_->ops.linear(projected, text, weights_.text_projection, activation::exact_gelu);
  for (std::int64_t i = 0; i < shape_.num_layers; ++i) {
    auto const& own = weights_.blocks[i].cross;
    project_heads(all[i][0], projected, own.key);
    context_->ops.linear(all[i][1], projected, own.value, activation::none);
  }
  return all;
}

tensor dit::embed_step(std::int64_t step) const {
  auto& memory = context_->device;
  auto const norms = std::ssize(weights_.adaln);
  auto const all = memory.take(dtype::fp32, {norms, 3 * shape_.hidden_size()});
  ops::arena::scope const temporaries{memory};
  auto const time = times_.slice(0, step, 1);
  auto const common = memory.take(dtype::fp32, {1, all.width()});
  auto const normed = memory.take(dtype::fp32, time.shape);

  mlp(*context_, common, time, weights_.time_mlp.first, weights_.time_mlp.second, activation::silu);
  context_->ops.add_norm(normed, {}, {.x = time},
                         {.kind = ops::norm_kind::rms,
                          .epsilon = norm_epsilon,
                          .scale = weights_.time_norm,
                          .after = activation::silu});
  // Each norm adds a low-rank product of its own to the common part, which serves as the bias.
  for (std::int64_t i = 0; i < norms; ++i) {
    auto const& own = weights_.adaln[i];
    auto const outputs = own.second.matrix.shape[0];
    mlp(*context_, all[i].slice(0, 0, outputs).reshape({1, outputs}), normed, own.first,
        {own.second.matrix, common[0].slice(0, 0, outputs)}, activation::none);
  }
  return all.split_width(3);
}

dit::step_start dit::start_step(std::int64_t step, tensor const& latent) const {
  auto& memory = context_->device;
  step_start const start{embed_step(step),
                         memory.take(type_, {grid_.product(), shape_.hidden_size()})};
  ops::arena::scope const temporaries{memory};
  auto const normed = memory.take(type_, start.x.shape);
  auto const branch = memory.take(type_, start.x.shape);
  embed_patches(start.x, latent);
  context_->ops.add_norm(normed, {}, {.x = start.x}, modulated(start.modulation[0]));
  attend(branch, normed, weights_.blocks[0].self);
  context_->ops.add_norm(start.x, {}, {start.x, branch, start.modulation[0][2]}, {});
  return start;
}

void dit::predict(tensor const& velocity, step_start const& start, text_context const& text) const {
  auto& memory = context_->device;
  ops::arena::scope const temporaries{memory};
  auto const x = memory.take(type_, start.x.shape);
  auto const normed = memory.take(type_, x.shape);
  auto const branch = memory.take(type_, x.shape);
  // Adds the last branch to x by the gate of the norm before, and applies norm number `index`.
  auto const add_norm = [&](std::int64_t index) {
    auto const in = index == 1 ? ops::residual{.x = start.x}
                               : ops::residual{x, branch, start.modulation[index - 1][2]};
    context_->ops.add_norm(normed, x, in, modulated(start.modulation[index]));
  };

  for (std::int64_t i = 0; i < shape_.num_layers; ++i) {
    auto const& own = weights_.blocks[i];
    if (i > 0) {
      add_norm(3 * i);
      attend(branch, normed, own.self);
    }
    add_norm(3 * i + 1);
    attend(branch, normed, own.cross, text[i]);
    add_norm(3 * i + 2);
    mlp(*context_, branch, normed, own.mlp.first, own.mlp.second, activation::exact_gelu);
  }
  add_norm(3 * shape_.num_layers);

  // A patch comes out as (dy, dx, channel).
  auto const by_patch = patches_of(velocity, grid_).permute({0, 1, 2, 4, 5, 3});
  auto const patches = memory.take(type_, {x.shape[0], weights_.head.matrix.shape[0]});
  context_->ops.linear(patches, normed, weights_.head, activation::none);
  context_->ops.copy(by_patch, patches.reshape(by_patch.shape));
}

void dit::embed_patches(tensor const& out, tensor const& latent) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const channels = shape_.channels;
  auto const patches = context_->device.take(
      type_, {grid_[0], grid_[1], grid_[2], channels + mask_channels, patch_side, patch_side});

  ops.copy(patches.slice(3, 0, channels), patches_of(latent, grid_));
  ops.fill_seeded(patches.at(3, channels), {.centre = 0, .half_width = 0});  // No frame is given.
  ops.fill_seeded(patches.at(3, channels + 1), {.centre = form_.padding_mask, .half_width = 0});
  ops.linear(out, patches.reshape({out.shape[0], weights_.patch_embedding.inputs()}),
             weights_.patch_embedding, activation::none);
}

void dit::project_heads(tensor const& out, tensor const& x,
                        dit_weights::normed_projection const& own) const {
  auto const heads = out.split_width(shape_.num_heads);
  context_->ops.linear(out, x, own.linear, activation::none);
  context_->ops.add_norm(
      heads, {}, {.x = heads},
      {.kind = ops::norm_kind::rms, .epsilon = form_.head_norm_epsilon, .scale = own.scale});
}

void dit::attend(tensor const& out, tensor const& x, dit_weights::attention const& own,
                 tensor const& text) const {
  auto& ops = context_->ops;
  ops::arena::scope const temporaries{context_->device};
  auto const& query = out;  // Not needed again until the last line.
  auto const keys_and_values =
      text ? text : context_->device.take(type_, {2, x.shape[0], x.width()});
  auto const key = keys_and_values[0];
  auto const value = keys_and_values[1];

  project_heads(query, x, own.query);
  if (!text) {
    project_heads(key, x, own.key);
    ops.linear(value, x, own.value, activation::none);
    ops.norm_rope(query, query, {}, cos_sin_);
    ops.norm_rope(key, key, {}, cos_sin_);
  }
  ops.attention(x.split_width(shape_.num_heads),
                {.query = query.split_width(shape_.num_heads),
                 .key = key.split_width(shape_.num_heads),
                 .value = value.split_width(shape_.num_heads),
                 .scale = 1 / std::sqrt(static_cast<float>(shape_.head_dim))});
  ops.linear(out, x, own.out, activation::none);
}

}  // namespace perflane::models::cosmos
