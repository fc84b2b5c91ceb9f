// Reads a decoder's config.json. A key that may be left out defaults as in transformers.

#include <map>

#include <fmt/format.h>

#include "models/decoder/shape.hpp"
#include "ops/decoding.hpp"
#include "ops/experts.hpp"

namespace perflane::models {
namespace {

constexpr std::int64_t max_layers = 1024;
constexpr std::int64_t max_heads = 1024;
constexpr std::int64_t position_limit = 1 << 30;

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

void read_heads(json_field const& config, decoder_shape& shape) {
  shape.num_heads = read_size(config, "num_attention_heads", max_heads);
  // OPT knows neither of the two keys below, and transformers would ignore them.
  auto const gives = [&](char const* key) {
    return shape.family != decoder_family::opt && config.find(key);
  };
  shape.num_kv_heads =
      gives("num_key_value_heads") ? read_size(config, "num_key_value_heads") : shape.num_heads;
  if (shape.num_heads % shape.num_kv_heads != 0) {
    reject(config, "num_key_value_heads",
           fmt::format("a divisor of the {} heads", shape.num_heads));
  }
  shape.head_dim =
      gives("head_dim") ? read_size(config, "head_dim") : shape.hidden_size / shape.num_heads;
  if (shape.head_dim == 0 || shape.head_dim % 8 != 0 || shape.head_dim > ops::max_cached_head_dim) {
    reject(config, gives("head_dim") ? "head_dim" : "num_attention_heads",
           fmt::format("a value that makes a head a multiple of 8 wide, up to {}",
                       ops::max_cached_head_dim));
  }
}

std::optional<rope_scaling> read_scaling(json_field const& rope) {
  auto const* const key = rope.find("rope_type") ? "rope_type" : "type";
  if (!rope.find(key) || read_choice(rope, key, {"default", "llama3"}) == "default") {
    return std::nullopt;
  }
  rope_scaling const scaling{.factor = read_positive(rope, "factor"),
                             .low_freq_factor = read_positive(rope, "low_freq_factor"),
                             .high_freq_factor = read_positive(rope, "high_freq_factor"),
                             .original_max_positions = read_size(
                                 rope, "original_max_position_embeddings", position_limit)};
  if (scaling.high_freq_factor <= scaling.low_freq_factor) {
    reject(rope, "high_freq_factor", "more than low_freq_factor");
  }
  return scaling;
}

/// Reads RoPE's settings. transformers 5 has one object for them; 4 has only the scaling in one,
/// and the rest beside it.
rope_config read_rope(json_field const& config, decoder_shape const& shape) {
  auto const* const nested = config.find("rope_scaling") ? "rope_scaling" : "rope_parameters";
  auto const rope = config.find(nested).value_or(config);
  auto const holder = [&](char const* key) { return rope.find(key) ? rope : config; };
  auto const read = [&](char const* key, double fallback) {
    return holder(key).find(key) ? read_positive(holder(key), key) : fallback;
  };

  bool const may_be_partial = shape.family == decoder_family::phi;
  double const share = read("partial_rotary_factor", may_be_partial ? 0.5 : 1.0);
  auto const rotary_dim =
      static_cast<std::int64_t>(static_cast<double>(shape.head_dim) * std::min(share, 1.0));
  if (share > 1 || rotary_dim == 0 || rotary_dim % 2 != 0 || (share < 1 && !may_be_partial)) {
    reject(holder("partial_rotary_factor"), "partial_rotary_factor",
           may_be_partial ? "a share of a head that is an even number of channels" : "1");
  }
  return {.pairs = rotary_dim / 2,
          .theta = read("rope_theta", shape.family == decoder_family::mixtral ? 1e6 : 1e4),
          .scaling = config.find(nested) ? read_scaling(rope) : std::nullopt};
}

void read_llama(json_field const& config, decoder_shape& shape) {
  shape.gated_mlp = true;
  shape.intermediate_size = read_size(config, "intermediate_size");
  shape.activation = read_activation(config, "hidden_act", "silu");
  shape.rope = read_rope(config, shape);
  bool const has_experts = shape.family == decoder_family::mixtral;
  shape.epsilon = has_experts ? 1e-5F : 1e-6F;
  if (config.find("rms_norm_eps")) {
    shape.epsilon = read_epsilon(config, "rms_norm_eps");
  }
  if (!has_experts) {
    shape.attention_bias = read_bool(config, "attention_bias", false);
    shape.mlp_bias = read_bool(config, "mlp_bias", false);
    return;
  }
  shape.num_experts = read_size(config, "num_local_experts", ops::max_experts);
  shape.experts_per_token = read_size(config, "num_experts_per_tok", shape.num_experts);
  // Within its window, a sliding attention is the plain one.
  if (config.find("sliding_window")) {
    shape.max_positions =
        std::min(shape.max_positions, read_size(config, "sliding_window", position_limit));
  }
}

void read_phi(json_field const& config, decoder_shape& shape) {
  allow_only_value(config, "qk_layernorm", "false");
  shape.norm = ops::norm_kind::layer;
  shape.epsilon = config.find("layer_norm_eps") ? read_epsilon(config, "layer_norm_eps") : 1e-5F;
  shape.intermediate_size = read_size(config, "intermediate_size");
  shape.activation = read_activation(config, "hidden_act", "gelu_new");
  shape.rope = read_rope(config, shape);
  shape.parallel_residual = shape.attention_bias = shape.mlp_bias = shape.head_bias = true;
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
  shape.attention_bias = shape.mlp_bias = read_bool(config, "enable_bias", true);
}

}  // namespace

decoder_shape read_decoder_shape(model_config const& file) {
  auto const config = file.root();
  std::map<std::string, decoder_family> const families{{"llama", decoder_family::llama},
                                                       {"mixtral", decoder_family::mixtral},
                                                       {"phi", decoder_family::phi},
                                                       {"opt", decoder_family::opt}};
  decoder_shape shape{
      .family = families.at(read_choice(config, "model_type", {"llama", "mixtral", "phi", "opt"})),
      .vocab_size = read_size(config, "vocab_size"),
      .max_positions = read_size(config, "max_position_embeddings", position_limit),
      .hidden_size = read_size(config, "hidden_size"),
      .num_layers = read_size(config, "num_hidden_layers", max_layers)};
  allow_only_value(config, "quantization_config", "null");
  shape.tied_embeddings =
      read_bool(config, "tie_word_embeddings", shape.family == decoder_family::opt);
  read_heads(config, shape);
  if (shape.family == decoder_family::phi) {
    read_phi(config, shape);
  } else if (shape.family == decoder_family::opt) {
    read_opt(config, shape);
  } else {
    read_llama(config, shape);
  }
  return shape;
}

}  // namespace perflane::models
