#include "models/wan/shapes.hpp"

#include <algorithm>
#include <stdexcept>

#include "models/weights/model_config.hpp"

namespace perflane::models::wan {
namespace {

constexpr std::int64_t max_layers = 1024;

t5_shape read_t5_shape(std::filesystem::path const& folder) {
  model_config const file{folder / "text_encoder/config.json"};
  auto const config = file.root();
  allow_only_value(config, "model_type", R"("umt5")");
  allow_only_value(config, "feed_forward_proj", R"("gated-gelu")");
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
  model_config const file{folder / "transformer/config.json"};
  auto const config = file.root();
  allow_only_value(config, "patch_size", "[1, 2, 2]");
  allow_only_value(config, "cross_attn_norm", "true");
  allow_only_value(config, "qk_norm", R"("rms_norm_across_heads")");
  allow_only_value(config, "image_dim", "null");
  allow_only_value(config, "added_kv_proj_dim", "null");
  dit_shape const shape{.channels = read_size(config, "in_channels", 1024),
                        .num_layers = read_size(config, "num_layers", max_layers),
                        .num_heads = read_size(config, "num_attention_heads", 1024),
                        .head_dim = read_size(config, "attention_head_dim", 1024),
                        .intermediate_size = read_size(config, "ffn_dim"),
                        .text_dim = read_size(config, "text_dim"),
                        .freq_dim = read_size(config, "freq_dim"),
                        .epsilon = read_epsilon(config, "eps")};
  allow_only_value(config, "out_channels", std::to_string(shape.channels));
  for (auto const* const key : {"attention_head_dim", "freq_dim"}) {
    if (read_size(config, key) % 2 != 0) {
      reject(config, key, "an even number");
    }
  }
  return shape;
}

vae_shape read_vae_shape(std::filesystem::path const& folder) {
  model_config const file{folder / "vae/config.json"};
  auto const config = file.root();
  allow_only_value(config, "is_residual", "false");
  allow_only_value(config, "patch_size", "null");
  allow_only_value(config, "decoder_base_dim", "null");
  allow_only_value(config, "out_channels", "3");
  auto const channels = static_cast<std::size_t>(read_size(config, "z_dim", 1024));
  auto const base_width = read_size(config, "base_dim", 4096);
  if (base_width < 2) {
    reject(config, "base_dim", "2 or more");  // Each stage halves its width.
  }
  auto const floats = [&](char const* key) {
    std::vector<float> values;
    for (auto const& item : read_list(config, key, channels)) {
      values.push_back(static_cast<float>(as_number(item)));
    }
    return values;
  };
  vae_shape shape{.stage_widths = {},
                  .doubles_time = {},
                  .blocks_per_stage = read_size(config, "num_res_blocks", 64) + 1,
                  .latent_mean = floats("latents_mean"),
                  .latent_std = floats("latents_std")};
  // The file lists the stages in the encoder's order, which is the reverse of the decoder's.
  for (auto const& item : read_list(config, "dim_mult", 4)) {
    shape.stage_widths.insert(shape.stage_widths.begin(), base_width * item.integer(1, 64));
  }
  for (auto const& item : read_list(config, "temperal_downsample", 3)) {
    shape.doubles_time.insert(shape.doubles_time.begin(), as_bool(item));
  }
  if (std::count(shape.doubles_time.begin(), shape.doubles_time.end(), true) != 2) {
    reject(config, "temperal_downsample", "true exactly twice");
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
