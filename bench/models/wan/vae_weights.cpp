#include "models/wan/vae.hpp"

namespace perflane::models::wan {
namespace {

class vae_loader {
 public:
  vae_loader(ops::context& context, dtype type) : context_{&context}, type_{type} {}

  /// `stored` is PyTorch's [out, in, kt, kh, kw].
  [[nodiscard]] vae_weights::convolution convolution(weight_loader const& load, char const* name,
                                                     ops::dims const& stored,
                                                     std::int64_t zero_outputs = 0) const {
    auto const outputs = stored[0];
    auto const padded = outputs + zero_outputs;
    vae_weights::convolution const made{
        context_->device.take(type_, {padded, stored[2], stored[3], stored[4], stored[1]}),
        context_->device.take(dtype::fp32, {padded})};
    context_->ops.fill_bytes(made.filter, 0);
    context_->ops.fill_bytes(made.bias, 0);
    load.fill_matrix(made.filter.slice(0, 0, outputs).permute({0, 4, 1, 2, 3}), name, stored);
    load.fill_bias(made.bias.slice(0, 0, outputs), name);
    return made;
  }

  [[nodiscard]] vae_weights::residual_block block(weight_loader const& load, std::int64_t in,
                                                  std::int64_t out) const {
    return {.first_norm = load.norm_scale("norm1.gamma", {in, 1, 1, 1}),
            .first = convolution(load, "conv1", {out, in, 3, 3, 3}),
            .second_norm = load.norm_scale("norm2.gamma", {out, 1, 1, 1}),
            .second = convolution(load, "conv2", {out, out, 3, 3, 3}),
            .shortcut = in == out ? ops::linear_weights{}
                                  : load.linear({"conv_shortcut"}, {out, in, 1, 1, 1})};
  }

  [[nodiscard]] vae_weights::stage stage(weight_loader const& load, vae_shape const& shape,
                                         std::size_t index) const {
    auto const width = shape.stage_widths[index];
    auto const in = index == 0 ? width : shape.stage_widths[index - 1] / 2;
    vae_weights::stage made;
    for (std::int64_t i = 0; i < shape.blocks_per_stage; ++i) {
      made.blocks.push_back(block(load.in("resnets", i), i == 0 ? in : width, width));
    }
    if (index < shape.doubles_time.size()) {
      auto const up = load.in("upsamplers.0");
      if (shape.doubles_time[index]) {
        made.time_up = convolution(up, "time_conv", {2 * width, width, 3, 1, 1});
      }
      made.space_up = load_upsampling_conv(*context_, up, "resample.1", type_, width, width / 2);
    }
    return made;
  }

 private:
  ops::context* context_;
  dtype type_;
};

}  // namespace

vae_weights::vae_weights(ops::context& context, vae_shape const& shape, weight_source const& source,
                         dtype type) {
  auto const channels = std::ssize(shape.latent_mean);
  auto const widest = shape.stage_widths.front();
  auto const narrowest = shape.stage_widths.back();
  weight_loader const root{context, source, type};
  auto const decoder = root.in("decoder");
  auto const middle = decoder.in("mid_block");
  auto const attending = middle.in("attentions.0");
  vae_loader const load{context, type};

  latent_mean = context.constant(ops::host_view(shape.latent_mean, {channels}));
  latent_std = context.constant(ops::host_view(shape.latent_std, {channels}));
  post_quantisation = root.linear({"post_quant_conv"}, {channels, channels, 1, 1, 1});
  first = load.convolution(decoder, "conv_in", {widest, channels, 3, 3, 3});
  before_attention = load.block(middle.in("resnets.0"), widest, widest);
  attention = {.norm = attending.norm_scale("norm.gamma", {widest, 1, 1}),
               .qkv = attending.linear({"to_qkv"}, {3 * widest, widest, 1, 1}),
               .out = attending.linear({"proj"}, {widest, widest, 1, 1})};
  after_attention = load.block(middle.in("resnets.1"), widest, widest);
  for (std::size_t i = 0; i < shape.stage_widths.size(); ++i) {
    stages.push_back(load.stage(decoder.in("up_blocks", static_cast<std::int64_t>(i)), shape, i));
  }
  last_norm = decoder.norm_scale("norm_out.gamma", {narrowest, 1, 1, 1});
  last = load.convolution(decoder, "conv_out", {3, narrowest, 3, 3, 3}, /*zero_outputs=*/5);
}

}  // namespace perflane::models::wan
