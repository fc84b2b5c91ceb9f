// Reads a decoder's config.json. A key that may be left out defaults as in transformers.

#include <fmt/format.h>

#include "models/decoder/shape.hpp"
#include "ops/decoding.hpp"
#include "ops/experts.hpp"

namespace perflane::models {
namespace {

constexpr std::int64_t max_layers = 1024;
constexpr std::int64_t max_heads = 1024;
constexpr std::int64_t position_limit = 1 << 30;

ops::activation read_activation(model_file const& config, char const* key, char const* fallback) {
  auto const name = config.has(key)
                        ? config.choice(key, {"silu", "swish", "relu", "gelu", "gelu_new",
                                              "gelu_fast", "gelu_pytorch_tanh"})
                        : fallback;
  if (name.starts_with("gelu")) {
    return name == "gelu" ? ops::activation::exact_gelu : ops::activation::gelu;
  }
  return name == "relu" ? ops::activation::relu : ops::activation::silu;
}

void read_heads(model_file const& config, decoder_shape& shape) {
  shape.num_heads = config.count("num_attention_heads", max_heads);
  // OPT knows neither of the two keys below, and transformers would ignore them.
  auto const gives = [&](char const* key) {
    return shape.family != decoder_family::opt && config.has(key);
  };
  shape.num_kv_heads =
      gives("num_key_value_heads") ? config.count("num_key_value_heads") : shape.num_heads;
  if (shape.num_heads % shape.num_kv_heads != 0) {
    config.reject("num_key_value_heads", fmt::format("a divisor of the {} heads", shape.num_heads));
  }
  shape.head_dim =
      gives("head_dim") ? config.count("head_dim") : shape.hidden_size / shape.num_heads;
  if (shape.head_dim == 0 || shape.head_dim % 8 != 0 || shape.head_dim > ops::max_cached_head_dim) {
    config.reject(gives("head_dim") ? "head_dim" : "num_attention_heads",
                  fmt::format("a value that makes a head a multiple of 8 wide, up to {},",
                              ops::max_cached_head_dim));
  }
}

std::optional<rope_scaling> read_scaling(model_file const& rope) {
  auto const* const key = rope.has("rope_type") ? "rope_type" : "type";
  if (!rope.has(key) || rope.choice(key, {"default", "llama3"}) == "default") {
    return std::nullopt;
  }
  rope_scaling const scaling{
      .factor = rope.positive("factor"),
      .low_freq_factor = rope.positive("low_freq_factor"),
      .high_freq_factor = rope.positive("high_freq_factor"),
      .original_max_positions = rope.count("original_max_position_embeddings", position_limit)};
  if (scaling.high_freq_factor <= scaling.low_freq_factor) {
    rope.reject("high_freq_factor", "more than low_freq_factor");
  }
  return scaling;
}

/// transformers 5 has one object for these; 4 has only the scaling in one, and the rest beside it.
rope_config read_rope(model_file const& config, decoder_shape const& shape) {
  auto const* const nested = config.has("rope_scaling") ? "rope_scaling" : "rope_parameters";
  auto const rope = config.has(nested) ? config.section(nested) : config;
  auto const holder = [&](char const* key) { return rope.has(key) ? rope : config; };
  auto const read = [&](char const* key, double fallback) {
    return holder(key).has(key) ? holder(key).positive(key) : fallback;
  };

  bool const may_be_partial = shape.family == decoder_family::phi;
  double const share = read("partial_rotary_factor", may_be_partial ? 0.5 : 1.0);
  auto const rotary_dim =
      static_cast<std::int64_t>(static_cast<double>(shape.head_dim) * std::min(share, 1.0));
  if (share > 1 || rotary_dim == 0 || rotary_dim % 2 != 0 || (share < 1 && !may_be_partial)) {
    holder("partial_rotary_factor")
        .reject("partial_rotary_factor",
                may_be_partial ? "a share of a head that is an even number of channels" : "1");
  }
  return {.pairs = rotary_dim / 2,
          .theta = read("rope_theta", shape.family == decoder_family::mixtral ? 1e6 : 1e4),
          .scaling = config.has(nested) ? read_scaling(rope) : std::nullopt};
}

void read_llama(model_file const& config, decoder_shape& shape) {
  shape.gated_mlp = true;
  shape.intermediate_size = config.count("intermediate_size");
  shape.activation = read_activation(config, "hidden_act", "silu");
  shape.rope = read_rope(config, shape);
  bool const has_experts = shape.family == decoder_family::mixtral;
  shape.epsilon = has_experts ? 1e-5F : 1e-6F;
  if (config.has("rms_norm_eps")) {
    shape.epsilon = config.epsilon("rms_norm_eps");
  }
  if (!has_experts) {
    shape.attention_bias = config.flag("attention_bias", false);
    shape.mlp_bias = config.flag("mlp_bias", false);
    return;
  }
  shape.num_experts = config.count("num_local_experts", ops::max_experts);
  shape.experts_per_token = config.count("num_experts_per_tok", shape.num_experts);
  // Within its window, a sliding attention is the plain one.
  if (config.has("sliding_window")) {
    shape.max_positions =
        std::min(shape.max_positions, config.count("sliding_window", position_limit));
  }
}

void read_phi(model_file const& config, decoder_shape& shape) {
  config.allow_only("qk_layernorm", "false");
  shape.norm = ops::norm_kind::layer;
  shape.epsilon = config.has("layer_norm_eps") ? config.epsilon("layer_norm_eps") : 1e-5F;
  shape.intermediate_size = config.count("intermediate_size");
  shape.activation = read_activation(config, "hidden_act", "gelu_new");
  shape.rope = read_rope(config, shape);
  shape.parallel_residual = shape.attention_bias = shape.mlp_bias = shape.head_bias = true;
}

void read_opt(model_file const& config, decoder_shape& shape) {
  config.allow_only("do_layer_norm_before", "true");
  config.allow_only("layer_norm_elementwise_affine", "true");
  config.allow_only("_remove_final_layer_norm", "false");
  config.allow_only("word_embed_proj_dim", std::to_string(shape.hidden_size).c_str());
  shape.norm = ops::norm_kind::layer;
  shape.epsilon = 1e-5F;
  shape.intermediate_size = config.count("ffn_dim");
  shape.activation = read_activation(config, "activation_function", "relu");
  shape.attention_bias = shape.mlp_bias = config.flag("enable_bias", true);
}

}  // namespace

decoder_shape read_decoder_shape(model_file const& config) {
  std::map<std::string, decoder_family> const families{{"llama", decoder_family::llama},
                                                       {"mixtral", decoder_family::mixtral},
                                                       {"phi", decoder_family::phi},
                                                       {"opt", decoder_family::opt}};
  decoder_shape shape{
      .family = families.at(config.choice("model_type", {"llama", "mixtral", "phi", "opt"})),
      .vocab_size = config.count("vocab_size"),
      .max_positions = config.count("max_position_embeddings", position_limit),
      .hidden_size = config.count("hidden_size"),
      .num_layers = config.count("num_hidden_layers", max_layers)};
  config.allow_only("quantization_config", "null");
  shape.tied_embeddings = config.flag("tie_word_embeddings", shape.family == decoder_family::opt);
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
