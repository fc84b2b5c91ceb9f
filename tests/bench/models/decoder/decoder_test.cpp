// The decoder on the reference back end, against what transformers computed with the same weights
// (saved/save_outputs.py), and against itself.

#include <numeric>

#include <gmock/gmock.h>

#include <perflane/checks.hpp>

#include "models/decoder/generator.hpp"
#include "models/weights/safetensors.hpp"
#include "ops/agreement.hpp"
#include "ops/reference/reference_backend.hpp"
#include "workloads/llm/prompts.hpp"

namespace perflane::models {
namespace {

using ops::weight_format;

auto near_all(std::vector<float> const& values) {
  return testing::Pointwise(testing::FloatNear(1e-4F), values);
}

class saved_decoder : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { device.fill_bytes(memory.device.unused(), poison_byte); }

  [[nodiscard]] decoder load(cache_size cache, weight_format format = weight_format::plain) {
    auto const shape = read_decoder_shape(model_config{folder + "/config.json"});
    return {memory,
            shape,
            safetensors{folder},
            {dtype::fp32, format, shape.mxfp4_experts ? weight_format::mxfp4 : format},
            cache};
  }

  [[nodiscard]] std::vector<float> saved_logits(std::int64_t position) {
    return memory.values_of(saved.at("logits")[position]);
  }

  /// The logits after each token of the prompt, from one pass.
  [[nodiscard]] ops::tensor all_logits(decoder const& model) {
    token_list positions(prompt.size());
    std::iota(positions.begin(), positions.end(), 0);
    auto const place = [&](token_list const& ids) { return memory.constant(ops::host_view(ids)); };
    auto const states =
        memory.device.take(dtype::fp32, {std::ssize(prompt), model.shape().hidden_size});
    auto const logits =
        memory.device.take(dtype::fp32, {std::ssize(prompt), model.shape().vocab_size});
    model.forward(states, place(prompt), {place(token_list(prompt.size(), 1)), place(positions)});
    model.lm_head(logits, states);
    return logits;
  }

  struct decoded {
    std::vector<token_list> tokens;
    std::vector<float> last_logits;
  };

  [[nodiscard]] decoded decode(text_request const& request) {
    auto const model = load(request.cache());
    generator writer{memory, model, request};
    writer.capture_passes();
    decoded all;
    for (std::size_t batch = 0; batch < writer.batches(); ++batch) {
      std::ranges::copy(writer.generate(batch).tokens, std::back_inserter(all.tokens));
      std::ranges::copy(memory.values_of(writer.logits(batch)),
                        std::back_inserter(all.last_logits));
    }
    return all;
  }

  std::string folder = DECODERS_SAVED "/" + GetParam();
  safetensors saved{folder + ".safetensors"};
  ops::reference_backend device;
  ops::context memory{device, {.device_bytes = 8 << 20, .host_bytes = 1 << 20}};
  token_list prompt = memory.integers_of(saved.at("prompt"));
  token_list generated = memory.integers_of(saved.at("generated"));
};

TEST_P(saved_decoder, one_pass_matches_at_every_position) {
  auto const logits = all_logits(load({2, 32}));
  for (std::int64_t position = 0; position < std::ssize(prompt); ++position) {
    EXPECT_THAT(memory.values_of(logits[position]), near_all(saved_logits(position))) << position;
  }
}

// The saved logits come from one pass over the whole text, with no cache.
TEST_P(saved_decoder, each_cached_step_matches) {
  text_request const request{.prompts = {prompt}, .new_tokens = std::ssize(generated)};
  auto const model = load(request.cache());
  generator const writer{memory, model, request};
  for (std::int64_t step = 0; step < request.new_tokens; ++step) {
    step == 0 ? writer.read_prompts(0) : writer.step(0);
    EXPECT_THAT(memory.values_of(writer.logits(0)),
                near_all(saved_logits(std::ssize(prompt) - 1 + step)))
        << step;
  }
}

TEST_P(saved_decoder, greedy_tokens_match) {
  EXPECT_THAT(decode({.prompts = {prompt}, .new_tokens = std::ssize(generated)}).tokens,
              testing::ElementsAre(generated));
}

TEST_P(saved_decoder, a_batch_equals_its_prompts_alone) {
  text_request request{.new_tokens = 6};
  for (auto const length : {7, 70, 1, 30, 2}) {
    request.prompts.push_back(bench::seeded_prompt(length, length, 61));
  }
  auto const alone = decode(request);
  // A last batch that is not full, and prompts that cross the end of a pass.
  request.batch = 3;
  request.prefill_rows = 24;
  request.long_prompt_tokens = 7;  // The back end holds each long run against its rows.
  auto const together = decode(request);
  EXPECT_EQ(together.tokens, alone.tokens);
  EXPECT_THAT(together.last_logits, near_all(alone.last_logits));
}

TEST_P(saved_decoder, a_prefill_goes_on_from_cached_tokens) {
  auto const model = load({1, 32});
  generator{memory, model, {.prompts = {{prompt.begin(), prompt.begin() + 11}}}}.read_prompts(0);
  auto rest = prompt;
  std::fill_n(rest.begin(), 11, 0);  // They would spoil the logits if they were read again.
  generator const writer{
      memory,
      model,
      {.prompts = {rest}, .prefill_rows = 4, .cached_tokens = 11, .long_prompt_tokens = 1}};
  writer.read_prompts(0);
  EXPECT_THAT(memory.values_of(writer.logits(0)), near_all(saved_logits(std::ssize(prompt) - 1)));
}

TEST(long_prompts, are_named_to_the_back_end_unless_they_have_too_many_shapes) {
  struct counting_backend final : ops::reference_backend {
    void attend_to_cache(ops::tensor const& out, ops::cached_attention const& in) override {
      runs += in.places.long_runs.size();
      fill_bytes(out, 0);
    }
    std::size_t runs = 0;
  };
  auto const runs_in_a_layer = [](std::int64_t length) {
    counting_backend device;
    ops::context memory{device, {.device_bytes = 16 << 20, .host_bytes = 1 << 20}};
    auto const shape = miniature_of(known_decoder("llama-3-8b").value());
    text_request const request{.prompts = {token_list(length)},
                               .prefill_rows = 1,
                               .row_multiple = 1,
                               .long_prompt_tokens = 10};
    decoder const model{memory, shape, seeded_weights{}, {dtype::fp32}, request.cache()};
    generator{memory, model, request}.read_prompts(0);
    return device.runs / shape.num_layers;
  };
  EXPECT_EQ(runs_in_a_layer(9), 0);
  EXPECT_EQ(runs_in_a_layer(64), 64);
  EXPECT_EQ(runs_in_a_layer(65), 0);
}

TEST_P(saved_decoder, a_bad_prompt_is_refused) {
  auto const model = load({1, 8});
  for (auto const& bad : {token_list{}, token_list{61}, token_list{-1}, token_list(9, 0)}) {
    EXPECT_THROW((generator{memory, model, {.prompts = {bad}}}), std::invalid_argument);
  }
}

INSTANTIATE_TEST_SUITE_P(of, saved_decoder,
                         testing::Values("llama", "mistral", "mixtral", "qwen2", "qwen3", "phi",
                                         "phi3", "phi3_longrope", "opt", "qwen2_yarn", "qwen3_moe",
                                         "gpt_oss", "gpt_oss_mxfp4"),
                         [](auto const& test) { return test.param; });

class quantised_decoder : public saved_decoder {
 protected:
  void expect_saved_logits(weight_format format, char const* name) {
    EXPECT_THAT(memory.values_of(all_logits(load({2, 32}, format))),
                near_all(memory.values_of(saved.at(name))));
  }
};

TEST_P(quantised_decoder, matches_in_int8) {
  expect_saved_logits(weight_format::int8, "logits_int8");
}

INSTANTIATE_TEST_SUITE_P(of, quantised_decoder,
                         testing::Values("phi", "qwen2_yarn", "qwen3_moe", "gpt_oss",
                                         "gpt_oss_mxfp4"),
                         [](auto const& test) { return test.param; });

using four_bit_decoder = quantised_decoder;

TEST_P(four_bit_decoder, matches_in_int4) {
  expect_saved_logits(weight_format::int4, "logits_int4");
}

TEST_P(four_bit_decoder, matches_in_mxfp4) {
  expect_saved_logits(weight_format::mxfp4, "logits_mxfp4");
}

INSTANTIATE_TEST_SUITE_P(of, four_bit_decoder, testing::Values("qwen2_yarn", "gpt_oss"),
                         [](auto const& test) { return test.param; });

using saved_gpt_oss = saved_decoder;

TEST_P(saved_gpt_oss, a_step_reads_just_the_window_and_the_bytes_of_mxfp4) {
  auto const model = load({1, 32});
  // Keys and values of two heads of 16 floats. The first layer's window is 6 tokens.
  EXPECT_EQ(model.attended_bytes(20), (6 + 20) * 2 * 2 * 16 * 4);
  EXPECT_EQ(model.expert_bytes(), 3 * 32 * 64 / 32 * 17);
}

INSTANTIATE_TEST_SUITE_P(of, saved_gpt_oss, testing::Values("gpt_oss_mxfp4"),
                         [](auto const& test) { return test.param; });

using saved_mixture = saved_decoder;

TEST_P(saved_mixture, int8_experts_are_close_and_not_the_same) {
  auto const shape = read_decoder_shape(model_config{folder + "/config.json"});
  auto const logits = all_logits({memory,
                                  shape,
                                  safetensors{folder},
                                  {.type = dtype::fp32, .experts = weight_format::int8},
                                  {2, 32}});
  // The first position, since at some later one the rounding changes a route.
  EXPECT_THAT(ops::relative_error(memory.values_of(logits[0]), saved_logits(0)),
              testing::AllOf(testing::Gt(1e-4), testing::Lt(0.03)));
}

TEST_P(saved_mixture, a_step_reads_just_the_experts_that_it_visits) {
  text_request const request{.prompts = {prompt, prompt}, .batch = 2, .new_tokens = 3};
  auto const model = load(request.cache());
  generator writer{memory, model, request};
  writer.capture_passes();
  // In floats: attention and router of two layers, and the head; three matrices; a key and a value.
  constexpr int shared = 2 * 16 * (16 + 8 + 8 + 16 + 8) + 61 * 16;
  constexpr int expert = 3 * 16 * 12;
  constexpr int cached_token = 2 * (8 + 8);
  // Two steps. Equal prompts take the same two experts in each layer.
  EXPECT_EQ(writer.generate(0).decoding_bytes,
            4 * (2 * shared + 2 * 2 * 2 * expert + 2 * (20 + 21) * cached_token));
}

INSTANTIATE_TEST_SUITE_P(of, saved_mixture, testing::Values("mixtral"),
                         [](auto const& test) { return test.param; });

}  // namespace
}  // namespace perflane::models
