// Reads a decoder's config.json. A key that may be left out defaults as in transformers.

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "models/decoder/rope_reader.hpp"
#include "models/decoder/shape.hpp"
#include "ops/decoding.hpp"
#include "ops/experts.hpp"

namespace perflane::models {
namespace {

constexpr std::int64_t max_layers = 1024;
constexpr std::int64_t max_heads = 1024;

/// A `model_type`, and what its keys default to where the families differ.
struct family_defaults {
  std::string_view model_type;
  decoder_family family;
  std::optional<std::int64_t> num_kv_heads;  ///< If unset, as many as there are heads.
  std::optional<std::int64_t> head_dim;      ///< If unset, the heads share hidden_size.
  std::optional<std::int64_t> sliding_window;
  float rms_norm_eps = 1e-6F;
};

constexpr std::array<family_defaults, 10> decoder_families{{
    {.model_type = "llama", .family = decoder_family::llama},
    {.model_type = "mistral",
     .family = decoder_family::mistral,
     .num_kv_heads = 8,
     .sliding_window = 4096},
    {.model_type = "mixtral", .family = decoder_family::mixtral, .rms_norm_eps = 1e-5F},
    {.model_type = "qwen2",
     .family = decoder_family::qwen2,
     .num_kv_heads = 32,
     .sliding_window = 4096},
    {.model_type = "qwen3",
     .family = decoder_family::qwen3,
     .num_kv_heads = 32,
     .head_dim = 128,
     .sliding_window = 4096},
    {.model_type = "qwen3_moe",
     .family = decoder_family::qwen3_moe,
     .num_kv_heads = 4,
     .sliding_window = 4096},
    {.model_type = "gpt_oss",
     .family = decoder_family::gpt_oss,
     .num_kv_heads = 8,
     .head_dim = 64,
     .sliding_window = 128,
     .rms_norm_eps = 1e-5F},
    {.model_type = "phi", .family = decoder_family::phi},
    {.model_type = "phi3", .family = decoder_family::phi3, .rms_norm_eps = 1e-5F},
    {.model_type = "opt", .family = decoder_family::opt},
}};

family_defaults read_family(json_field const& config) {
  std::vector<std::string_view> types(decoder_families.size());
  std::ranges::transform(decoder_families, types.begin(), &family_defaults::model_type);
  auto const type = read_choice(config, "model_type", types);
  return *std::ranges::find(decoder_families, std::string_view{type}, &family_defaults::model_type);
}

/// A size that null unsets, while leaving its key out gives `if_absent`.
std::optional<std::int64_t> read_nullable_size(json_field const& config, std::string const& key,
                                               std::optional<std::int64_t> if_absent,
                                               std::int64_t max = 1 << 20) {
  if (config.find(key)) {
    return read_size(config, key, max);
  }
  return config.value().contains(key) ? std::nullopt : if_absent;
}

ops::activation read_activation(json_field const& config, char const* key, char const* fallback) {
  auto const name = config.find(key) ? read_choice(config, key,
                                                   {"silu", "swish", "relu", "gelu", "gelu_new",
                                                    "gelu_fast", "gelu_pytorch_tanh"})
                                     : fallback;
  if (name.starts_with("gelu")) {
    return name == "gelu" ? ops::activation::exact_gelu : ops::activation::gelu;
  }
  return name == "relu" ? ops::activation::relu : ops::activation::silu;
}

void read_heads(json_field const& config, family_defaults const& defaults, decoder_shape& shape) {
  shape.num_heads = read_size(config, "num_attention_heads", max_heads);
  // OPT knows neither of the two keys below, and transformers would ignore them.
  auto const read = [&](char const* key, std::optional<std::int64_t> if_absent) {
    return shape.family == decoder_family::opt ? std::nullopt
                                               : read_nullable_size(config, key, if_absent);
  };
  shape.num_kv_heads = read("num_key_value_heads", defaults.num_kv_heads).value_or(shape.num_heads);
  if (shape.num_heads % shape.num_kv_heads != 0) {
    reject(config, "num_key_value_heads",
           fmt::format("a divisor of the {} heads", shape.num_heads));
  }
  auto const head_dim = read("head_dim", defaults.head_dim);
  shape.head_dim = head_dim.value_or(shape.hidden_size / shape.num_heads);
  if (shape.head_dim == 0 || shape.head_dim % 8 != 0 || shape.head_dim > ops::max_cached_head_dim) {
    reject(config, head_dim ? "head_dim" : "num_attention_heads",
           fmt::format("a value that makes a head a multiple of 8 wide, up to {}",
                       ops::max_cached_head_dim));
  }
}

/// Whether each layer attends within the sliding window, if the config has one.
std::vector<bool> sliding_layers(json_field const& config, decoder_shape const& shape) {
  bool const is_dense_qwen =
      shape.family == decoder_family::qwen2 || shape.family == decoder_family::qwen3;
  bool const is_gpt_oss = shape.family == decoder_family::gpt_oss;
  // A Mistral with this key is a Ministral to transformers.
  bool const reads_types = is_dense_qwen || is_gpt_oss || shape.family == decoder_family::mistral;
  std::vector<bool> slides;
  if (reads_types && config.find("layer_types")) {
    for (auto const& type : read_list(config, "layer_types", shape.num_layers)) {
      if (type.text() != "sliding_attention" && type.text() != "full_attention") {
        type.expected(R"("full_attention" or "sliding_attention")");
      }
      slides.push_back(type.text() == "sliding_attention");
    }
    return slides;
  }
  double full_layers = 0;
  if (is_dense_qwen) {
    auto const stated = config.find("max_window_layers");
    full_layers = stated ? as_number(*stated) : 28;
  }
  for (std::int64_t layer = 0; layer < shape.num_layers; ++layer) {
    slides.push_back(is_gpt_oss ? layer % 2 == 0 : static_cast<double>(layer) >= full_layers);
  }
  return slides;
}

/// Qwen's configs name a window even when they do not use it.
void read_windows(json_field const& config, family_defaults const& defaults, decoder_shape& shape) {
  bool const is_used = defaults.model_type.starts_with("qwen")
                           ? read_bool(config, "use_sliding_window", false)
                           : shape.family != decoder_family::llama;
  auto const window = is_used ? read_nullable_size(config, "sliding_window",
                                                   defaults.sliding_window, position_limit)
                              : std::nullopt;
  for (bool const slides : sliding_layers(config, shape)) {
    shape.windows.push_back(slides ? window.value_or(0) : 0);
  }
  shape.drop_windows_past(shape.max_positions);
}

void read_experts(json_field const& config, decoder_shape& shape) {
  shape.num_experts = read_size(
      config, config.find("num_experts") ? "num_experts" : "num_local_experts", ops::max_experts);
  shape.experts_per_token = read_size(config, "num_experts_per_tok", shape.num_experts);
}

void read_qwen3_experts(json_field const& config, decoder_shape& shape) {
  allow_only_value(config, "decoder_sparse_step", "1");
  allow_only_value(config, "mlp_only_layers", "[]");
  if (!read_bool(config, "norm_topk_prob", false)) {
    reject(config, "norm_topk_prob", "true, since nothing else is implemented");
  }
  read_experts(config, shape);
}

void read_gpt_oss(json_field const& config, decoder_shape& shape) {
  allow_only_value(config, "swiglu_limit", "7");
  allow_only_value(config, "swiglu_alpha", "1.702");
  if (auto const quantisation = config.find("quantization_config")) {
    shape.mxfp4_experts = !read_choice(*quantisation, "quant_method", {"mxfp4"}).empty();
  }
  read_experts(config, shape);
  shape.qkv_bias = shape.out_proj_bias = read_bool(config, "attention_bias", true);
  shape.attention_sinks = shape.clamped_swiglu = shape.mlp_bias = true;
}

/// Reads a family with Llama's RMS norms, RoPE and gated MLP. Each reads only the keys that
/// transformers reads for it.
void read_llama_like(json_field const& config, family_defaults const& defaults,
                     decoder_shape& shape) {
  shape.gated_mlp = true;
  shape.intermediate_size =
      read_size(config, shape.family == decoder_family::qwen3_moe ? "moe_intermediate_size"
                                                                  : "intermediate_size");
  shape.activation = read_activation(config, "hidden_act", "silu");
  read_rope(config, shape);
  read_windows(config, defaults, shape);
  shape.epsilon =
      config.find("rms_norm_eps") ? read_epsilon(config, "rms_norm_eps") : defaults.rms_norm_eps;
  switch (shape.family) {
    case decoder_family::llama:
      shape.qkv_bias = shape.out_proj_bias = read_bool(config, "attention_bias", false);
      shape.mlp_bias = read_bool(config, "mlp_bias", false);
      break;
    case decoder_family::mixtral:
      read_experts(config, shape);
      break;
    case decoder_family::qwen2:
      shape.qkv_bias = true;
      break;
    case decoder_family::qwen3_moe:
      read_qwen3_experts(config, shape);
      [[fallthrough]];
    case decoder_family::qwen3:
      shape.qk_norm = true;
      shape.qkv_bias = shape.out_proj_bias = read_bool(config, "attention_bias", false);
      break;
    case decoder_family::gpt_oss:
      read_gpt_oss(config, shape);
      break;
    default:
      break;
  }
}

void read_phi(json_field const& config, decoder_shape& shape) {
  allow_only_value(config, "qk_layernorm", "false");
  shape.norm = ops::norm_kind::layer;
  shape.epsilon = config.find("layer_norm_eps") ? read_epsilon(config, "layer_norm_eps") : 1e-5F;
  shape.intermediate_size = read_size(config, "intermediate_size");
  shape.activation = read_activation(config, "hidden_act", "gelu_new");
  read_rope(config, shape);
  shape.parallel_residual = true;
  shape.qkv_bias = shape.out_proj_bias = shape.mlp_bias = shape.head_bias = true;
}

void read_opt(json_field const& config, decoder_shape& shape) {
  allow_only_value(config, "do_layer_norm_before", "true");
  allow_only_value(config, "layer_norm_elementwise_affine", "true");
  allow_only_value(config, "_remove_final_layer_norm", "false");
  allow_only_value(config, "word_embed_proj_dim", std::to_string(shape.hidden_size));
  shape.norm = ops::norm_kind::layer;
  shape.epsilon = 1e-5F;
  shape.intermediate_size = read_size(config, "ffn_dim");
  shape.activation = read_activation(config, "activation_function", "relu");
  shape.qkv_bias = shape.out_proj_bias = shape.mlp_bias = read_bool(config, "enable_bias", true);
}

}  // namespace

decoder_shape read_decoder_shape(model_config const& file) {
  auto const config = file.root();
  auto const defaults = read_family(config);
  decoder_shape shape{.family = defaults.family,
                      .vocab_size = read_size(config, "vocab_size"),
                      .max_positions = read_size(config, "max_position_embeddings", position_limit),
                      .hidden_size = read_size(config, "hidden_size"),
                      .num_layers = read_size(config, "num_hidden_layers", max_layers)};
  if (shape.family != decoder_family::gpt_oss) {
    allow_only_value(config, "quantization_config", "null");
  }
  allow_only_value(config, "is_causal", "true");
  shape.tied_embeddings =
      read_bool(config, "tie_word_embeddings", shape.family == decoder_family::opt);
  read_heads(config, defaults, shape);
  if (shape.family == decoder_family::phi) {
    read_phi(config, shape);
  } else if (shape.family == decoder_family::opt) {
    read_opt(config, shape);
  } else {
    read_llama_like(config, defaults, shape);
  }
  return shape;
}

}  // namespace perflane::models
