#include "models/sdxl/vae.hpp"

namespace perflane::models::sdxl {

vae_decoder::vae_decoder(ops::context& context, vae_shape const& shape, weight_source const& source,
                         dtype type)
    : context_{&context}, scaling_factor_{shape.scaling_factor} {
  weight_loader const root{context, source, type};
  auto const decoder = root.in("decoder");
  auto const attending = decoder.in("mid_block.attentions.0");
  layer_loader const layers{&context, type, shape.groups, 1e-6F};
  auto width = shape.widths.front();

  post_quantisation_ =
      layers.padded_conv(root, "post_quant_conv", {latent_channels, latent_channels, 1, 1},
                         padded_channels, padded_channels);
  first_ = layers.padded_conv(decoder, "conv_in", {width, latent_channels, 3, 3}, padded_channels,
                              width);
  before_attention_ = layers.resnet(decoder.in("mid_block.resnets.0"), width, width);
  attention_norm_ = layers.attention_norm(attending, "group_norm", width);
  qkv_ = attending.linear({"to_q", "to_k", "to_v"}, {width, width});
  attention_out_ = attending.linear({"to_out.0"}, {width, width});
  after_attention_ = layers.resnet(decoder.in("mid_block.resnets.1"), width, width);
  for (std::int64_t i = 0; i < std::ssize(shape.widths); ++i) {
    auto const load = decoder.in("up_blocks", i);
    auto& made = stages_.emplace_back();
    for (std::int64_t j = 0; j <= shape.layers_per_block; ++j) {
      made.blocks.push_back(layers.resnet(load.in("resnets", j), width, shape.widths[i]));
      width = shape.widths[i];
    }
    if (i + 1 < std::ssize(shape.widths)) {
      made.upsampler = layers.upsampler(load, width);
    }
  }
  last_norm_ = layers.norm_and_silu(decoder, "conv_norm_out", width);
  last_ = layers.padded_conv(decoder, "conv_out", {3, width, 3, 3}, width, padded_channels);
}

/// One head over all the places of the image, in place.
void vae_decoder::attend(ops::tensor const& x) const {
  ops::arena::scope const temporaries{context_->device};
  auto const branch = take_like(*context_, x, x.width());
  auto const tokens = branch.reshape({1, x.shape[1] * x.shape[2], x.width()});
  context_->ops.group_norm(branch, {x, attention_norm_.groups}, attention_norm_.how);
  self_attention(*context_, tokens, tokens, qkv_, attention_out_, 1);
  context_->ops.add_norm(x, {}, {.x = x, .branch = branch}, {});
}

void vae_decoder::decode(ops::tensor const& image, ops::tensor const& latent) const {
  auto& context = *context_;
  ops::arena::scope const temporaries{context.device};
  auto const scaled =
      context.device.take(image.type, {1, latent.shape[0], latent.shape[1], padded_channels});
  auto const mixed = take_like(context, scaled, padded_channels);
  auto x = take_like(context, scaled, first_.outputs());
  context.ops.fill_bytes(scaled, 0);
  copy_scaled(context, scaled[0].slice(2, 0, latent_channels), latent, 1 / scaling_factor_);
  convolve(context, mixed, scaled, post_quantisation_);
  convolve(context, x, mixed, first_);

  resnet(context, x, x, before_attention_);
  attend(x);
  resnet(context, x, x, after_attention_);
  for (auto const& level : stages_) {
    for (auto const& block : level.blocks) {
      auto const out = block.shortcut.matrix ? take_like(context, x, block.second.outputs()) : x;
      resnet(context, out, x, block);
      x = out;
    }
    if (level.upsampler) {
      x = upsample(context, x, *level.upsampler);
    }
  }

  auto const colours = take_like(context, x, padded_channels);
  context.ops.group_norm(x, {x, last_norm_.groups}, last_norm_.how);
  convolve(context, colours, x, last_, ops::activation::hardtanh);
  context.ops.copy(image, colours[0].slice(2, 0, image.width()));
}

}  // namespace perflane::models::sdxl
