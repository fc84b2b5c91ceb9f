// Reading a decoder's config.json, and the built-in shapes against the published architectures.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "bench/models/parameter_counter.hpp"
#include "helpers/scratch.hpp"
#include "models/decoder/weights.hpp"
#include "ops/dry/dry_backend.hpp"

namespace perflane::models {
namespace {

using testing::HasSubstr;

TEST(known_decoders, have_the_published_numbers_of_parameters) {
  std::map<std::string_view, std::int64_t> counted;
  for (auto const name : known_decoders()) {
    ops::dry_backend device;
    ops::context memory{device, ops::dry_backend::unlimited};
    parameter_counter const counter;
    decoder_weights const weights{memory, known_decoder(name).value(), counter, {}};
    counted[name] = counter.total;
  }
  EXPECT_EQ(counted, (decltype(counted){{"phi-2", 2'779'683'840},
                                        {"llama-3-8b", 8'030'261'248},
                                        {"mixtral-8x7b", 46'702'792'704},
                                        {"opt-1.3b", 1'315'758'080}}));
}

std::string config_with(char const* changes) {
  auto config = nlohmann::json::parse(R"({
      "model_type": "llama", "vocab_size": 100, "max_position_embeddings": 512, "hidden_size": 64,
      "num_hidden_layers": 1, "num_attention_heads": 4, "intermediate_size": 8, "ffn_dim": 8,
      "num_local_experts": 4, "num_experts_per_tok": 2, "head_dim": null, "rope_scaling": null})");
  config.update(nlohmann::json::parse(changes));
  return config.dump(2);
}

decoder_shape shape_with(char const* changes) {
  return read_decoder_shape(model_config{"config.json", config_with(changes)});
}

TEST(decoder_config, gives_heads_their_own_width_or_a_share_of_the_model) {
  EXPECT_EQ(shape_with("{}").head_dim, 16);
  EXPECT_EQ(shape_with("{}").num_kv_heads, 4);
  EXPECT_EQ(shape_with(R"({"head_dim": 40})").head_dim, 40);
  EXPECT_EQ(shape_with(R"({"num_key_value_heads": 2})").num_kv_heads, 2);
}

TEST(decoder_config, reads_positions_alike_from_transformers_4_and_5) {
  auto const flat =
      shape_with(R"({"rope_theta": 500, "rope_scaling": {"type": "llama3", "factor": 8,
      "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 48}})");
  auto const nested = shape_with(R"({"rope_parameters": {"rope_theta": 500, "rope_type": "llama3",
      "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4,
      "original_max_position_embeddings": 48}})");
  EXPECT_EQ(rope_table(flat.rope, 3), rope_table(nested.rope, 3));
  EXPECT_NE(rope_table(flat.rope, 3), rope_table(shape_with(R"({"rope_theta": 500})").rope, 3));
}

TEST(decoder_config, keeps_a_sliding_attention_within_its_window) {
  EXPECT_EQ(shape_with(R"({"model_type": "mixtral", "sliding_window": 100})").max_positions, 100);
}

TEST(decoder_config, reads_a_file_that_windows_saved) {
  std::string text = "\xEF\xBB\xBF";
  for (char const letter : config_with("{}")) {
    text += letter == '\n' ? "\r\n" : std::string{letter};
  }
  test::scratch_folder const folder;
  EXPECT_EQ(read_decoder_shape(model_config{folder.write("config.json", text)}).text(),
            shape_with("{}").text());
}

TEST(decoder_config, names_what_it_would_compute_wrongly) {
  std::vector<std::pair<char const*, char const*>> const cases{
      {R"({"model_type": "gemma"})", R"("model_type" is "gemma"; write one of "llama")"},
      {R"({"hidden_act": "mish"})", R"("hidden_act" is "mish")"},
      {R"({"hidden_size": null})", R"("hidden_size" is missing)"},
      {R"({"hidden_size": 2})", R"("num_attention_heads" is 4)"},
      {R"({"head_dim": 12})", R"("head_dim" is 12)"},
      {R"({"head_dim": 264})", R"("head_dim" is 264)"},
      {R"({"num_key_value_heads": 3})", "a divisor of the 4 heads"},
      {R"({"rope_scaling": {"rope_type": "yarn"}})", R"("rope_scaling.rope_type" is "yarn")"},
      {R"({"rope_scaling": 2})", R"("rope_scaling" is 2; write an object)"},
      {R"({"rope_theta": 0})", R"("rope_theta" is 0)"},
      {R"({"partial_rotary_factor": 0.5})", R"("partial_rotary_factor" is 0.5; write 1)"},
      {R"({"mlp_bias": "yes"})", R"("mlp_bias" is "yes")"},
      {R"({"quantization_config": {"bits": 4}})", R"("quantization_config" is {"bits":4})"},
      {R"({"model_type": "mixtral", "num_experts_per_tok": 5})", "from 1 to 4"},
      {R"({"model_type": "phi", "qk_layernorm": true})", R"("qk_layernorm" is true)"},
      {R"({"model_type": "phi", "partial_rotary_factor": 0.2})", "an even number of channels"},
      {R"({"model_type": "opt", "do_layer_norm_before": false})", R"("do_layer_norm_before")"},
      {R"({"model_type": "opt", "word_embed_proj_dim": 32})", "is 32; write 64"}};
  for (auto const& [changes, message] : cases) {
    EXPECT_THAT([text = changes] { shape_with(text); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr(message)))
        << changes;
  }
}

}  // namespace
}  // namespace perflane::models
