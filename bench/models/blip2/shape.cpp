#include "models/blip2/shape.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "ops/decoding.hpp"

namespace perflane::models::blip2 {
namespace {

/// As published, less the keys that have their default values.
constexpr std::string_view published_config = R"({
    "model_type": "blip-2", "vision_config": {}, "qformer_config": {},
    "text_config": {
      "model_type": "t5", "d_model": 2048, "d_ff": 5120, "num_layers": 24, "num_heads": 32,
      "feed_forward_proj": "gated-gelu", "dense_act_fn": "gelu", "tie_word_embeddings": false}})";

constexpr std::string_view vision_defaults = R"({
    "num_hidden_layers": 39, "hidden_size": 1408, "num_attention_heads": 16,
    "intermediate_size": 6144, "hidden_act": "gelu", "layer_norm_eps": 1e-6,
    "image_size": 224, "patch_size": 14})";

constexpr std::string_view qformer_defaults = R"({
    "num_hidden_layers": 12, "hidden_size": 768, "num_attention_heads": 12,
    "intermediate_size": 3072, "hidden_act": "gelu", "layer_norm_eps": 1e-12,
    "cross_attention_frequency": 2})";

constexpr std::string_view language_defaults = R"({
    "vocab_size": 32128, "d_model": 512, "d_kv": 64, "d_ff": 2048, "num_layers": 6, "num_heads": 8,
    "relative_attention_num_buckets": 32, "relative_attention_max_distance": 128,
    "layer_norm_epsilon": 1e-6, "dense_act_fn": "gelu_new"})";

constexpr std::int64_t max_count = 1024;  // Of layers, heads or queries.

ops::activation read_gelu(json_field const& config, std::string const& key) {
  return read_choice(config, key, {"gelu", "gelu_new", "gelu_pytorch_tanh"}) == "gelu"
             ? ops::activation::exact_gelu
             : ops::activation::gelu;
}

stack_shape read_stack(json_field const& config) {
  stack_shape const shape{.num_layers = read_size(config, "num_hidden_layers", max_count),
                          .hidden_size = read_size(config, "hidden_size"),
                          .num_heads = read_size(config, "num_attention_heads", max_count),
                          .intermediate_size = read_size(config, "intermediate_size"),
                          .epsilon = read_epsilon(config, "layer_norm_eps"),
                          .activation = read_gelu(config, "hidden_act")};
  if (shape.hidden_size % shape.num_heads != 0) {
    reject(config, "num_attention_heads",
           fmt::format("a divisor of the width {}", shape.hidden_size));
  }
  return shape;
}

t5_shape read_language(json_field const& config) {
  // Left out, these two would mean OPT and ReLU.
  std::ignore = read_choice(config, "model_type", {"t5"});
  std::ignore = read_choice(config, "feed_forward_proj", {"gated-gelu"});
  allow_only_value(config, "is_gated_act", "true");
  allow_only_value(config, "decoder_start_token_id", "0");

  auto shape = read_t5_sizes(config);
  if (shape.head_dim % 8 != 0 || shape.head_dim > ops::max_cached_head_dim) {
    reject(config, "d_kv", fmt::format("a multiple of 8, up to {}", ops::max_cached_head_dim));
  }
  if (shape.max_distance <= shape.buckets / 2) {
    reject(config, "relative_attention_max_distance", "more than half the number of buckets");
  }
  shape.activation = read_gelu(config, "dense_act_fn");
  shape.shares_position_bias = true;
  shape.num_decoder_layers = config.find("num_decoder_layers")
                                 ? read_size(config, "num_decoder_layers", max_count)
                                 : shape.num_layers;
  // transformers 4 scales the output of a tied model. 5 saves every model as tied, and adds a key.
  shape.tied_embeddings = read_bool(config, "tie_word_embeddings", true);
  shape.scales_output = read_bool(config, "scale_decoder_outputs", shape.tied_embeddings);
  return shape;
}

char const* gelu_name(ops::activation kind) {
  return kind == ops::activation::exact_gelu ? "erf GELU" : "tanh GELU";
}

std::string stack_text(stack_shape const& shape) {
  return fmt::format("{} layers of {}, {} heads, {} of {}", shape.num_layers, shape.hidden_size,
                     shape.num_heads, gelu_name(shape.activation), shape.intermediate_size);
}

stack_shape narrowed(stack_shape shape, std::int64_t layers) {
  shape.hidden_size = 2 * std::min<std::int64_t>(shape.head_dim(), 128);
  shape.num_heads = 2;
  shape.intermediate_size = 64;
  shape.num_layers = layers;
  return shape;
}

}  // namespace

std::string model_shape::text() const {
  return fmt::format(
      "images of {} in patches of {}; ViT: {}; Q-Former: {} queries, {}, cross-attention every {}; "
      "T5: {} and {} layers of {}, {} heads of {}, gated {} of {}, vocabulary {}",
      image_size, patch_size, stack_text(vision), queries, stack_text(qformer),
      cross_attention_period, language.num_layers, language.num_decoder_layers,
      language.hidden_size, language.num_heads, language.head_dim, gelu_name(language.activation),
      language.intermediate_size, language.vocab_size);
}

model_shape read_shape(model_config const& file) {
  std::ignore = read_choice(file.root(), "model_type", {"blip-2"});
  auto const completed = file.with_defaults("vision_config", vision_defaults)
                             .with_defaults("qformer_config", qformer_defaults)
                             .with_defaults("text_config", language_defaults);
  auto const config = completed.root();
  allow_only_value(config, "quantization_config", "null");
  auto const vision = config.section("vision_config");
  auto const qformer = config.section("qformer_config");
  allow_only_value(vision, "qkv_bias", "true");
  allow_only_value(qformer, "position_embedding_type", R"("absolute")");
  model_shape const shape{.image_size = read_size(vision, "image_size", 4096),
                          .patch_size = read_size(vision, "patch_size"),
                          .vision = read_stack(vision),
                          .queries = config.find("num_query_tokens")
                                         ? read_size(config, "num_query_tokens", max_count)
                                         : 32,
                          .cross_attention_period = read_size(qformer, "cross_attention_frequency"),
                          .qformer = read_stack(qformer),
                          .language = read_language(config.section("text_config"))};
  if (shape.image_size % shape.patch_size != 0) {
    reject(vision, "patch_size", fmt::format("a divisor of the image's size {}", shape.image_size));
  }
  return shape;
}

std::optional<model_shape> known_shape(std::string_view name) {
  if (name != published_name) {
    return std::nullopt;
  }
  return read_shape(model_config{std::string{name}, published_config});
}

model_shape miniature_of(model_shape shape) {
  shape.patch_size = std::min<std::int64_t>(shape.patch_size, 16);
  shape.image_size = 2 * shape.patch_size;
  shape.vision = narrowed(shape.vision, 2);
  shape.queries = 4;
  shape.qformer = narrowed(shape.qformer, 2);
  shape.language.vocab_size = 96;
  shape.language.hidden_size = 48;
  shape.language.num_layers = shape.language.num_decoder_layers = shape.language.num_heads = 2;
  shape.language.intermediate_size = 64;
  return shape;
}

}  // namespace perflane::models::blip2
