// Reading BLIP-2's config.json, and the built-in shape against the published architecture.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "bench/models/parameter_counter.hpp"
#include "models/blip2/captioner.hpp"
#include "ops/dry/dry_backend.hpp"

namespace perflane::models::blip2 {
namespace {

TEST(blip2_shape, has_the_published_number_of_parameters) {
  ops::dry_backend device;
  ops::context memory{device, ops::dry_backend::unlimited};
  parameter_counter const counter;
  captioner const model{memory, known_shape(published_name).value(), counter, dtype::bf16, {{1}}};
  EXPECT_EQ(counter.total, 3'942'446'592);
}

TEST(blip2_shape, decoder_buckets_start_where_flan_t5s_do) {
  auto const shape = known_shape(published_name).value().language;
  std::vector<std::int64_t> starts;
  for (std::int64_t distance = 1; distance < 1000; ++distance) {
    if (past_position_bucket(shape, distance) != past_position_bucket(shape, distance - 1)) {
      starts.push_back(distance);
    }
  }
  // From T5Attention._relative_position_bucket in transformers.
  EXPECT_EQ(starts, (std::vector<std::int64_t>{1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                               12, 13, 14, 15, 16, 19, 21, 24, 27, 31, 35,
                                               40, 46, 52, 59, 67, 77, 87, 99, 113}));
}

model_shape shape_with(char const* changes) {
  auto config = nlohmann::json::parse(R"({
      "model_type": "blip-2", "vision_config": {"hidden_size": null}, "qformer_config": {},
      "text_config": {"model_type": "t5", "feed_forward_proj": "gated-gelu"}})");
  config.merge_patch(nlohmann::json::parse(changes));
  return read_shape(model_config{"config.json", config.dump()});
}

TEST(blip2_config, gives_absent_keys_the_defaults_of_transformers) {
  EXPECT_EQ(shape_with("{}").text(),
            "images of 224 in patches of 14; ViT: 39 layers of 1408, 16 heads, erf GELU of 6144; "
            "Q-Former: 32 queries, 12 layers of 768, 12 heads, erf GELU of 3072, cross-attention "
            "every 2; T5: 6 and 6 layers of 512, 8 heads of 64, gated tanh GELU of 2048, "
            "vocabulary 32128");
}

TEST(blip2_config, reads_the_head_as_transformers_4_and_5_save_it) {
  auto const tied_and_scaled = [](char const* changes) {
    auto const language = shape_with(changes).language;
    return std::pair{language.tied_embeddings, language.scales_output};
  };
  EXPECT_EQ(tied_and_scaled("{}"), std::pair(true, true));
  EXPECT_EQ(tied_and_scaled(R"({"text_config": {"tie_word_embeddings": false}})"),
            std::pair(false, false));
  EXPECT_EQ(
      tied_and_scaled(
          R"({"text_config": {"tie_word_embeddings": true, "scale_decoder_outputs": false}})"),
      std::pair(true, false));
}

TEST(blip2_config, names_what_it_would_compute_wrongly) {
  std::vector<std::pair<char const*, char const*>> const cases{
      {R"({"model_type": "instructblip"})", R"("model_type" is "instructblip")"},
      {R"({"quantization_config": {"bits": 4}})", R"("quantization_config" is {"bits":4})"},
      {R"({"num_query_tokens": 0})", R"("num_query_tokens" is 0)"},
      {R"({"vision_config": 3})", R"("vision_config" is 3; write an object)"},
      {R"({"vision_config": {"hidden_act": "quick_gelu"}})",
       R"("vision_config.hidden_act" is "quick_gelu")"},
      {R"({"vision_config": {"qkv_bias": false}})", R"("vision_config.qkv_bias" is false)"},
      {R"({"vision_config": {"image_size": [224, 112]}})",
       R"("vision_config.image_size" is [224,112])"},
      {R"({"vision_config": {"image_size": 225}})", "a divisor of the image's size 225"},
      {R"({"qformer_config": {"hidden_size": 700}})", R"("qformer_config.num_attention_heads")"},
      {R"({"qformer_config": {"position_embedding_type": "relative_key"}})", R"("relative_key")"},
      {R"({"text_config": {"model_type": "opt"}})", R"(is "opt"; write one of "t5")"},
      {R"({"text_config": {"feed_forward_proj": null}})",
       R"("text_config.feed_forward_proj" is missing)"},
      {R"({"text_config": {"dense_act_fn": "relu"}})", R"("text_config.dense_act_fn" is "relu")"},
      {R"({"text_config": {"d_kv": 12}})", R"("text_config.d_kv" is 12)"},
      {R"({"text_config": {"relative_attention_max_distance": 16}})", "more than half"},
      {R"({"text_config": {"decoder_start_token_id": 2}})",
       R"("text_config.decoder_start_token_id" is 2)"}};
  for (auto const& [changes, message] : cases) {
    EXPECT_THAT([text = changes] { shape_with(text); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(message)))
        << changes;
  }
}

}  // namespace
}  // namespace perflane::models::blip2
