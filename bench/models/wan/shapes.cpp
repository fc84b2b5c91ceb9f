#include "models/wan/shapes.hpp"

#include <algorithm>
#include <stdexcept>

#include "models/weights/model_file.hpp"

namespace perflane::models::wan {
namespace {

constexpr std::int64_t max_layers = 1024;

t5_shape read_t5_shape(std::filesystem::path const& folder) {
  model_file const config{folder / "text_encoder/config.json"};
  config.allow_only("model_type", R"("umt5")");
  config.allow_only("feed_forward_proj", R"("gated-gelu")");
  return read_t5_sizes(config);
}

}  // namespace

model_shape tiny_shape() {
  return {.text = {.vocab_size = 512,
                   .hidden_size = 64,
                   .num_layers = 2,
                   .num_heads = 3,
                   .head_dim = 16,
                   .intermediate_size = 96},
          .dit = {.num_layers = 2,
                  .num_heads = 2,
                  .head_dim = 64,
                  .intermediate_size = 192,
                  .text_dim = 64,
                  .freq_dim = 32},
          .vae = {.stage_widths = {32, 32, 16, 8}}};
}

dit_shape read_dit_shape(std::filesystem::path const& folder) {
  model_file const config{folder / "transformer/config.json"};
  config.allow_only("patch_size", "[1, 2, 2]");
  config.allow_only("cross_attn_norm", "true");
  config.allow_only("qk_norm", R"("rms_norm_across_heads")");
  config.allow_only("image_dim", "null");
  config.allow_only("added_kv_proj_dim", "null");
  dit_shape const shape{.channels = config.count("in_channels", 1024),
                        .num_layers = config.count("num_layers", max_layers),
                        .num_heads = config.count("num_attention_heads", 1024),
                        .head_dim = config.count("attention_head_dim", 1024),
                        .intermediate_size = config.count("ffn_dim"),
                        .text_dim = config.count("text_dim"),
                        .freq_dim = config.count("freq_dim"),
                        .epsilon = config.epsilon("eps")};
  config.allow_only("out_channels", std::to_string(shape.channels).c_str());
  for (auto const* const key : {"attention_head_dim", "freq_dim"}) {
    if (config.count(key) % 2 != 0) {
      config.reject(key, "an even number");
    }
  }
  return shape;
}

vae_shape read_vae_shape(std::filesystem::path const& folder) {
  model_file const config{folder / "vae/config.json"};
  config.allow_only("is_residual", "false");
  config.allow_only("patch_size", "null");
  config.allow_only("decoder_base_dim", "null");
  config.allow_only("out_channels", "3");
  auto const channels = static_cast<std::size_t>(config.count("z_dim", 1024));
  vae_shape shape{.stage_widths = config.counts("dim_mult", 64),
                  .doubles_time = config.flags("temperal_downsample", 3),
                  .blocks_per_stage = config.count("num_res_blocks", 64) + 1,
                  .latent_mean = config.numbers("latents_mean", channels),
                  .latent_std = config.numbers("latents_std", channels)};
  if (shape.stage_widths.size() != 4) {
    config.reject("dim_mult", "a list of 4");
  }
  if (std::count(shape.doubles_time.begin(), shape.doubles_time.end(), true) != 2) {
    config.reject("temperal_downsample", "true exactly twice");
  }
  auto const base_width = config.count("base_dim", 4096);
  if (base_width < 2) {
    config.reject("base_dim", "2 or more");  // Each stage halves its width.
  }
  // The file lists the encoder's order.
  std::ranges::reverse(shape.stage_widths);
  std::reverse(shape.doubles_time.begin(), shape.doubles_time.end());
  for (auto& width : shape.stage_widths) {
    width *= base_width;
  }
  return shape;
}

model_shape read_model_shape(std::filesystem::path const& folder) {
  model_shape shape{read_t5_shape(folder), read_dit_shape(folder), read_vae_shape(folder)};
  if (shape.dit.text_dim != shape.text.hidden_size ||
      shape.dit.channels != std::ssize(shape.vae.latent_mean)) {
    throw std::runtime_error{folder.string() +
                             ": the transformer's text_dim and in_channels must equal the "
                             "text encoder's d_model and the VAE's z_dim"};
  }
  return shape;
}

}  // namespace perflane::models::wan
