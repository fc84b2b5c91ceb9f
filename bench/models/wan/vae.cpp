// Activations are [frames, height, width, channels]. Between layers they travel as an
// ops::residual, so that each bias and each skip connection is added by the norm that reads it
// next.

#include "models/wan/vae.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "models/wan/frame_cache.hpp"

namespace perflane::models::wan {
namespace {

using ops::activation;
using ops::residual;
using ops::tensor;
using convolution = vae_weights::convolution;

ops::norm channel_norm(tensor const& scale, activation after = activation::silu) {
  return {.kind = ops::norm_kind::l2, .epsilon = 1e-12F, .scale = scale, .after = after};
}

/// The decoding of one video. It takes the frame caches from the arena.
class decoder {
 public:
  /// `chunk` is the shape of the most latent frames that come at once.
  decoder(ops::context& context, vae_weights const& weights, ops::dims chunk)
      : context_{&context},
        ops_{&context.ops},
        memory_{&context.device},
        weights_{&weights},
        type_{weights.first.filter.type} {
    auto const share_caches = [&](std::vector<convolution const*> const& layers) {
      std::map<std::int64_t, std::vector<convolution const*>> by_width;
      for (auto const* layer : layers) {
        by_width[layer->filter.width()].push_back(layer);
      }
      for (auto const& [width, alike] : by_width) {
        chunk[3] = width;
        auto const shared = std::make_shared<frame_cache>(context, type_, std::ssize(alike), chunk);
        for (auto const* layer : alike) {
          caches_.emplace(layer, shared);
        }
      }
    };
    std::vector layers{&weights.first, &weights.before_attention.first,
                       &weights.before_attention.second, &weights.after_attention.first,
                       &weights.after_attention.second};
    for (auto const& stage : weights.stages) {
      for (auto const& block : stage.blocks) {
        layers.insert(layers.end(), {&block.first, &block.second});
      }
      if (!stage.space_up) {
        layers.push_back(&weights.last);
      }
      share_caches(std::exchange(layers, {}));
      if (stage.time_up) {
        share_caches({&*stage.time_up});  // It sits out the first chunk, so it cannot take turns.
        chunk[0] *= 2;
      }
      chunk[1] *= 2;
      chunk[2] *= 2;
    }
  }

  void decode_chunk(tensor const& video, tensor const& latent, bool is_first) const {
    ops::arena::scope const temporaries{*memory_};
    auto const start = like(latent, weights_->first.filter.shape[0]);
    causal(start, {}, {.x = latent}, {}, weights_->first);

    residual x{.x = start, .bias = weights_->first.bias};
    x = residual_block(x, weights_->before_attention);
    x = attention(x);
    x = residual_block(x, weights_->after_attention);
    for (auto const& stage : weights_->stages) {
      for (auto const& block : stage.blocks) {
        x = residual_block(x, block);
      }
      // The first frame stays one frame, and is not history for the next.
      if (stage.time_up && !is_first) {
        auto const pairs = like(x.x, 2 * x.x.width());
        causal(pairs, {}, x, {}, *stage.time_up);
        x = {.x = pairs, .bias = stage.time_up->bias};
      }
      if (stage.space_up) {
        x = space_up(x, *stage.space_up);
      }
    }

    auto const colours = like(x.x, weights_->last.filter.shape[0]);
    causal(colours, {}, x, channel_norm(weights_->last_norm), weights_->last);
    ops_->add_norm(colours, {}, {.x = colours, .bias = weights_->last.bias},
                   {.after = activation::hardtanh});
    ops_->copy(video, colours.slice(3, 0, video.width()));
  }

 private:
  [[nodiscard]] tensor like(tensor const& x, std::int64_t channels) const {
    return memory_->take(type_, {x.shape[0], x.shape[1], x.shape[2], channels});
  }

  /// A place for a block's result. The last block's is free once its sum has been taken.
  [[nodiscard]] tensor branch_for(residual const& x, std::int64_t channels) const {
    return x.branch && x.branch.width() == channels ? x.branch : like(x.x, channels);
  }

  /// Convolves how(in), after the frames that the layer remembers. `out` may be part of `in`.
  void causal(tensor const& out, tensor const& sum, residual const& in, ops::norm const& how,
              convolution const& layer) const {
    auto const frames = in.x.shape[0];
    auto const window = caches_.at(&layer)->next_window(frames);
    ops_->add_norm(window.slice(0, frame_cache::remembered, frames), sum, in, how);
    ops_->conv3d(out, window, layer.filter);
  }

  [[nodiscard]] residual residual_block(residual const& x,
                                        vae_weights::residual_block const& block) const {
    auto const channels = block.first.filter.shape[0];
    auto const branch = branch_for(x, channels);
    causal(branch, x.x, x, channel_norm(block.first_norm), block.first);
    causal(branch, {}, {.x = branch, .bias = block.first.bias}, channel_norm(block.second_norm),
           block.second);

    auto skip = x.x;
    if (block.shortcut.matrix) {
      skip = like(x.x, channels);
      ops_->linear(skip.rows(), x.x.rows(), block.shortcut, activation::none);
    }
    return {.x = skip, .branch = branch, .bias = block.second.bias};
  }

  /// One head over the positions of each frame.
  [[nodiscard]] residual attention(residual const& x) const {
    auto const& block = weights_->attention;
    auto const channels = x.x.width();
    auto const positions = x.x.shape[1] * x.x.shape[2];
    auto const branch = branch_for(x, channels);
    ops::arena::scope const temporaries{*memory_};
    auto const attended = like(x.x, channels);
    auto const qkv = like(x.x, 3 * channels);

    ops_->add_norm(attended, x.x, x, channel_norm(block.norm, activation::none));
    ops_->linear(qkv.rows(), attended.rows(), block.qkv, activation::none);
    for (std::int64_t frame = 0; frame < x.x.shape[0]; ++frame) {
      auto const parts = qkv[frame].reshape({positions, 3, 1, channels});
      ops_->attention(attended[frame].reshape({positions, 1, channels}),
                      {.query = parts.at(1, 0),
                       .key = parts.at(1, 1),
                       .value = parts.at(1, 2),
                       .scale = 1 / std::sqrt(static_cast<float>(channels))});
    }
    ops_->linear(branch.rows(), attended.rows(), block.out, activation::none);
    return {.x = x.x, .branch = branch};
  }

  /// After a time_up, `x` holds two frames' channels at each place.
  [[nodiscard]] residual space_up(residual const& x, upsampling_conv const& layer) const {
    auto const& from = x.x.shape;
    auto const channels = layer.inputs();
    auto const groups = from[3] / channels;
    auto const out =
        memory_->take(type_, {from[0] * groups, 2 * from[1], 2 * from[2], layer.outputs()});
    ops::arena::scope const temporaries{*memory_};
    auto const frames = memory_->take(type_, {out.shape[0], from[1], from[2], channels});
    if (groups == 1) {
      ops_->add_norm(frames, {}, x, {});
    } else {
      for (std::int64_t frame = 0; frame < out.shape[0]; ++frame) {
        auto const first = frame % groups * channels;
        ops_->add_norm(frames[frame].rows(), {},
                       {.x = x.x[frame / groups].rows().slice(1, first, channels),
                        .bias = x.bias.slice(0, first, channels)},
                       {});
      }
    }
    upsample_and_convolve(*context_, out, frames, layer);
    return {.x = out, .bias = layer.bias};
  }

  ops::context* context_;
  ops::backend* ops_;
  ops::arena* memory_;
  vae_weights const* weights_;
  dtype type_;
  std::map<convolution const*, std::shared_ptr<frame_cache>> caches_;
};

/// The latent in the decoder's scale, layout and type. Takes it from the arena.
tensor decoder_input(ops::context& context, vae_weights const& weights, tensor const& latent) {
  auto const type = weights.first.filter.type;
  auto const channels_last = latent.permute({1, 2, 3, 0});
  auto const input = context.device.take(type, channels_last.shape);
  ops::arena::scope const temporaries{context.device};
  auto const scaled = context.device.take(dtype::fp32, input.shape);
  auto const rounded = context.device.take(type, input.shape);
  context.ops.copy(scaled, channels_last);
  context.ops.add_norm(scaled, {}, {.x = scaled},
                       {.scale = weights.latent_std, .shift = weights.latent_mean});
  context.ops.copy(rounded, scaled);
  context.ops.linear(input.rows(), rounded.rows(), weights.post_quantisation, activation::none);
  return input;
}

}  // namespace

ops::dims video_shape(ops::dims const& latent) {
  return {vae_time_ratio * (latent[1] - 1) + 1, vae_space_ratio * latent[2],
          vae_space_ratio * latent[3], 3};
}

void decode_video(ops::context& context, vae_weights const& weights, tensor const& video,
                  tensor const& latent, std::int64_t chunk_frames) {
  ops::arena::scope const temporaries{context.device};
  auto const input = decoder_input(context, weights, latent);
  decoder const chunks{
      context, weights, {chunk_frames, input.shape[1], input.shape[2], input.width()}};
  chunks.decode_chunk(video.slice(0, 0, 1), input.slice(0, 0, 1), true);
  for (std::int64_t first = 1; first < input.shape[0]; first += chunk_frames) {
    auto const count = std::min(chunk_frames, input.shape[0] - first);
    chunks.decode_chunk(video.slice(0, vae_time_ratio * (first - 1) + 1, vae_time_ratio * count),
                        input.slice(0, first, count), false);
  }
}

}  // namespace perflane::models::wan
