#include "models/sdxl/unet.hpp"

#include "models/mlp.hpp"

namespace perflane::models::sdxl {

unet::unet(ops::context& context, unet_shape const& shape, weight_source const& source, dtype type,
           ops::dims const& texts)
    : context_{&context} {
  weight_loader const root{context, source, type};
  layer_loader const layers{&context, type, shape.groups, shape.epsilon};
  auto const narrowest = shape.levels.front().channels;
  auto const embedding = 4 * narrowest;
  auto const load_embedder = [&](char const* name, std::int64_t inputs) {
    return embedder{root.in(name).linear({"linear_1"}, {embedding, inputs}),
                    root.in(name).linear({"linear_2"}, {embedding, embedding})};
  };
  time_embedder_ = load_embedder("time_embedding", narrowest);
  condition_embedder_ =
      load_embedder("add_embedding", shape.pooled_dim + size_conditions * shape.size_embedding_dim);
  embedded_conditions_ = context.device.take(type, {texts[0], embedding});
  first_ = layers.padded_conv(root, "conv_in", {narrowest, latent_channels, 3, 3}, padded_channels,
                              narrowest);

  auto width = narrowest;  // of the last layer's output
  auto const load_layer = [&](weight_loader const& load, std::int64_t index,
                              unet_level const& level, std::int64_t skip_width) {
    auto const block = load.in("resnets", index);
    layer made{layers.resnet(block, width + skip_width, level.channels),
               block.linear({"time_emb_proj"}, {level.channels, embedding})};
    if (level.transformer_layers > 0) {
      made.transformer.emplace(layers, load.in("attentions", index), level, texts);
    }
    width = level.channels;
    return made;
  };
  std::vector skip_widths{width};
  auto const levels = std::ssize(shape.levels);
  for (std::int64_t i = 0; i < levels; ++i) {
    auto const load = root.in("down_blocks", i);
    auto& made = down_.emplace_back();
    for (std::int64_t j = 0; j < shape.layers_per_block; ++j) {
      made.layers.push_back(load_layer(load, j, shape.levels[i], 0));
      skip_widths.push_back(width);
    }
    if (i + 1 < levels) {
      made.downsampler = layers.conv(load, "downsamplers.0.conv", width, width);
      skip_widths.push_back(width);
    }
  }
  middle_ = {load_layer(root.in("mid_block"), 0, shape.levels.back(), 0),
             load_layer(root.in("mid_block"), 1, {.channels = width}, 0)};
  for (std::int64_t i = 0; i < levels; ++i) {
    auto const load = root.in("up_blocks", i);
    auto& made = up_.emplace_back();
    for (std::int64_t j = 0; j <= shape.layers_per_block; ++j) {
      made.layers.push_back(load_layer(load, j, shape.levels[levels - 1 - i], skip_widths.back()));
      skip_widths.pop_back();
    }
    if (i + 1 < levels) {
      made.upsampler = layers.upsampler(load, width);
    }
  }
  last_norm_ = layers.norm_and_silu(root, "conv_norm_out", width);
  last_ =
      layers.padded_conv(root, "conv_out", {latent_channels, width, 3, 3}, width, padded_channels);
}

void unet::read_prompts(ops::tensor const& texts, ops::tensor const& conditions) const {
  mlp(*context_, embedded_conditions_, conditions, condition_embedder_.first,
      condition_embedder_.second, ops::activation::silu);
  auto const read_in = [&](std::vector<layer> const& layers) {
    for (auto const& each : layers) {
      if (each.transformer) {
        each.transformer->read_texts(texts);
      }
    }
  };
  read_in(middle_);
  for (std::size_t i = 0; i < down_.size(); ++i) {
    read_in(down_[i].layers);
    read_in(up_[i].layers);
  }
}

void unet::apply(layer const& weights, ops::tensor const& out, ops::tensor const& x,
                 ops::tensor const& embedding) const {
  ops::arena::scope const temporaries{context_->device};
  auto const time_bias = take_like(*context_, embedding, out.width());  // [prompts, channels]
  context_->ops.linear(time_bias, embedding, weights.time_projection, ops::activation::none);
  resnet(*context_, out, x, weights.block, time_bias);
  if (weights.transformer) {
    weights.transformer->apply(out);
  }
}

/// The channels of `x`, and then those of `skip`.
ops::tensor unet::join(ops::tensor const& x, ops::tensor const& skip) const {
  auto const joined = take_like(*context_, x, x.width() + skip.width());
  context_->ops.copy(joined.slice(3, 0, x.width()), x);
  context_->ops.copy(joined.slice(3, x.width(), skip.width()), skip);
  return joined;
}

void unet::predict(ops::tensor const& out, ops::tensor const& latents,
                   ops::tensor const& time) const {
  auto& context = *context_;
  ops::arena::scope const temporaries{context.device};
  auto const embedding = context.device.take(out.type, embedded_conditions_.shape);
  mlp(context, embedding, time, time_embedder_.first, time_embedder_.second, ops::activation::silu);
  context.ops.add_norm(embedding, {}, {.x = embedding, .branch = embedded_conditions_},
                       {.after = ops::activation::silu});

  std::vector skips{take_like(context, latents, first_.outputs())};
  convolve(context, skips.back(), latents, first_);
  for (auto const& level : down_) {
    for (auto const& weights : level.layers) {
      auto const x = skips.back();
      skips.push_back(take_like(context, x, weights.block.second.outputs()));
      apply(weights, skips.back(), x, embedding);
    }
    if (level.downsampler) {
      auto const x = skips.back();
      skips.push_back(
          context.device.take(x.type, {x.shape[0], x.shape[1] / 2, x.shape[2] / 2, x.width()}));
      convolve(context, skips.back(), x, *level.downsampler);
    }
  }

  auto x = take_like(context, skips.back(), skips.back().width());
  apply(middle_[0], x, skips.back(), embedding);
  apply(middle_[1], x, x, embedding);

  for (auto const& level : up_) {
    auto const result = take_like(context, x, level.layers.front().block.second.outputs());
    for (auto const& weights : level.layers) {
      ops::arena::scope const joined{context.device};
      apply(weights, result, join(x, skips.back()), embedding);
      skips.pop_back();
      x = result;
    }
    if (level.upsampler) {
      x = upsample(context, x, *level.upsampler);
    }
  }
  context.ops.group_norm(x, {x, last_norm_.groups}, last_norm_.how);
  convolve(context, out, x, last_);
}

}  // namespace perflane::models::sdxl
