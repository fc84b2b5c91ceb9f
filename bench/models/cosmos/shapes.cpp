#include "models/cosmos/shapes.hpp"

#include <stdexcept>
#include <string>

#include <nlohmann/json.hpp>

namespace perflane::models::cosmos {
namespace {

/// Reads the language half of a Qwen2.5-VL, which is a Qwen2.
decoder_shape read_text_shape(model_config const& file, std::string const& name) {
  auto const config = file.root();
  allow_only_value(config, "model_type", R"("qwen2_5_vl")");
  allow_only_value(config, "quantization_config", "null");
  auto language = (config.find("text_config") ? config.section("text_config") : config).value();
  language["model_type"] = "qwen2";
  language["tie_word_embeddings"] = true;  // Nothing reads the head, and a tied one is not loaded.
  for (auto const* const key : {"rope_scaling", "rope_parameters"}) {
    for (auto const* const type : {"type", "rope_type"}) {
      if (auto& rope = language[key]; rope.contains(type) && rope[type] == "mrope") {
        rope[type] = "default";  // Without pictures, multimodal RoPE is the plain one.
      }
    }
  }
  return read_decoder_shape(model_config{name, language.dump()});
}

}  // namespace

dit_shape read_dit_shape(std::filesystem::path const& folder) {
  model_config const file{folder / "transformer/config.json"};
  auto const config = file.root();
  allow_only_value(config, "patch_size", "[1, 2, 2]");
  allow_only_value(config, "concat_padding_mask", "true");
  allow_only_value(config, "use_crossattn_projection", "true");
  allow_only_value(config, "extra_pos_embed_type", "null");
  allow_only_value(config, "img_context_dim_in", "null");
  allow_only_value(config, "mlp_ratio", "4");
  dit_shape shape{.channels = read_size(config, "out_channels", 1024),
                  .num_layers = read_size(config, "num_layers", 1024),
                  .num_heads = read_size(config, "num_attention_heads", 1024),
                  .head_dim = read_size(config, "attention_head_dim", 1024),
                  .adaln_lora_dim = read_size(config, "adaln_lora_dim"),
                  .encoder_dim = read_size(config, "crossattn_proj_in_channels"),
                  .text_dim = read_size(config, "text_embed_dim")};
  shape.intermediate_size = 4 * shape.hidden_size();
  if (read_size(config, "in_channels") != shape.channels + 1) {
    reject(config, "in_channels", "one more than out_channels, as in a folder for diffusers");
  }
  if (shape.head_dim % 2 != 0 || shape.head_dim < 12) {  // RoPE scales two pairs or more an axis.
    reject(config, "attention_head_dim", "an even number, 12 or more");
  }
  for (std::size_t axis = 0; auto const& item : read_list(config, "rope_scale", 3)) {
    shape.rope_scale.at(axis++) = as_number(item);
    if (as_number(item) <= 0) {
      item.expected("a number above 0");
    }
  }
  return shape;
}

decoder_shape published_text_encoder() {
  std::string const name = "Qwen2.5-VL-7B";
  return read_text_shape(model_config{name, R"({
      "vocab_size": 152064, "max_position_embeddings": 128000, "num_hidden_layers": 28,
      "hidden_size": 3584, "intermediate_size": 18944, "num_attention_heads": 28,
      "num_key_value_heads": 4, "rope_theta": 1e6})"},
                         name);
}

model_shape tiny_shape() {
  auto const text = miniature_of(published_text_encoder());
  return {.text = text,
          .dit = {.num_layers = 2,
                  .num_heads = 2,
                  .head_dim = 64,
                  .intermediate_size = 192,
                  .adaln_lora_dim = 16,
                  .encoder_dim = text.num_layers * text.hidden_size,
                  .text_dim = 64},
          .vae = wan::tiny_shape().vae};
}

model_shape read_model_shape(std::filesystem::path const& folder) {
  auto const text_file = folder / "text_encoder/config.json";
  model_shape shape{read_text_shape(model_config{text_file}, text_file.string()),
                    read_dit_shape(folder), wan::read_vae_shape(folder)};
  if (shape.dit.encoder_dim != shape.text.num_layers * shape.text.hidden_size ||
      shape.dit.channels != std::ssize(shape.vae.latent_mean)) {
    throw std::runtime_error{
        folder.string() +
        ": the transformer's crossattn_proj_in_channels and out_channels must "
        "equal the text encoder's layers times its width, and the VAE's z_dim"};
  }
  return shape;
}

}  // namespace perflane::models::cosmos
