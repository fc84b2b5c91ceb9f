// The workload `text-generation` on the reference back end: its settings, figures and checks.

#include <filesystem>
#include <numeric>
#include <tuple>

#include "bench/workloads/workload_driver.hpp"
#include "helpers/scratch.hpp"
#include "ops/reference/reference_backend.hpp"
#include "workloads/llm/checks.hpp"
#include "workloads/llm/prompts.hpp"
#include "workloads/llm/text_settings.hpp"

namespace perflane::bench {
namespace {

using namespace std::string_literals;
using testing::DoubleNear;
using testing::HasSubstr;

param_values on_reference(std::string const& model, param_values more = {}) {
  more.insert({{"backend", "reference"s},
               {"model", model},
               {"batch", 2},
               {"prompts", 3},
               {"prompt_tokens", 5},
               {"new_tokens", 4}});
  return more;
}

text_settings text_settings_for(param_values const& params) {
  workload_config config{.params = settings_of("params", params)};
  return text_settings{config};
}

TEST(text_generation, is_sound_for_every_known_model) {
  for (auto const name : models::known_decoders()) {
    SCOPED_TRACE(name);
    expect_sound(
        *create_workload("text-generation", on_reference(std::string{name}, {{"shape", "tiny"s}})));
  }
}

TEST(text_generation, is_sound_for_a_model_folder_with_int8_experts) {
  auto const work = create_workload(
      "text-generation", on_reference(DECODERS_SAVED "/mixtral", {{"experts", "int8"s}}));
  expect_sound(*work);
  EXPECT_THAT(work->describe().weights, HasSubstr("safetensors in"));
}

TEST(text_generation, is_sound_for_a_folder_or_a_config_of_a_family_without_a_known_model) {
  for (std::string const family :
       {"mistral", "qwen2", "qwen3", "phi3", "phi3_longrope", "qwen3_moe", "gpt_oss_mxfp4"}) {
    for (auto const* const file : {"", "/config.json"}) {
      auto const model = (DECODERS_SAVED "/" + family).append(file);
      SCOPED_TRACE(model);
      expect_sound(*create_workload("text-generation", on_reference(model)));
    }
  }
}

TEST(text_generation, says_what_limits_the_length_of_a_text) {
  for (auto const& [family, longest, cause] :
       {std::tuple{"/phi3_longrope", 80, "past 80 tokens the model needs LongRoPE's long_factor"},
        {"/qwen2", 96, "the model's context holds 96"}}) {
    auto const fitting =
        on_reference(DECODERS_SAVED + std::string{family}, {{"prompt_tokens", longest - 4}});
    EXPECT_EQ(refused_key("text-generation", fitting), "");
    auto too_long = fitting;
    too_long["new_tokens"] = 5;
    EXPECT_THAT([&] { text_settings_for(too_long); },
                testing::ThrowsMessage<bad_setting>(HasSubstr(cause)));
  }
}

TEST(text_generation, names_a_window_in_the_recipe_only_if_a_text_outgrows_it) {
  auto const recipe_with = [](int prompt_tokens) {
    return create_workload("text-generation", on_reference(DECODERS_SAVED "/mistral",
                                                           {{"prompt_tokens", prompt_tokens}}))
        ->describe()
        .inputs.at("model");
  };
  EXPECT_EQ(recipe_with(4), recipe_with(3) + ", a window of 7 in 2 layers");
}

TEST(text_generation, counts_new_tokens_alone) {
  auto const work = create_workload("text-generation", on_reference(DECODERS_SAVED "/opt"));
  work->set_up();
  auto const taken = work->run();
  EXPECT_DOUBLE_EQ(taken.metrics.at("tokens_per_second") * taken.time_s, 3 * 4);
  EXPECT_DOUBLE_EQ(taken.metrics.at("throughput") * taken.time_s, 3);
}

TEST(text_generation, takes_a_config_alone_for_seeded_weights) {
  auto const about =
      create_workload("text-generation", on_reference(DECODERS_SAVED "/llama/config.json"))
          ->describe();
  EXPECT_THAT(about.weights, testing::StartsWith("seeded"));
  EXPECT_THAT(about.inputs.at("model"), HasSubstr("4 heads and 2 KV heads of 16"));
}

TEST(text_generation, plans_little_memory_beyond_weights_and_cache) {
  struct model_size {
    char const* name;
    double weight_bytes;
    double cached_token_bytes;
  };
  for (auto const& [name, weight_bytes, cached_token_bytes] :
       {model_size{"phi-2", 5.559e9, 320 << 10}, model_size{"llama-3-8b", 16.06e9, 128 << 10},
        model_size{"mixtral-8x7b", 93.41e9, 128 << 10},
        model_size{"opt-1.3b", 2.631e9, 192 << 10}}) {
    for (auto const batch : {1, 32}) {
      auto const asked = text_settings_for({{"model", name}, {"batch", batch}, {"prompts", 100}});
      auto const cached_tokens = batch * asked.request.cache().capacity;
      double const least = weight_bytes + cached_token_bytes * static_cast<double>(cached_tokens);
      EXPECT_THAT(static_cast<double>(asked.memory.device_bytes) / least, DoubleNear(1.02, 0.02))
          << name << " at batch " << batch;
    }
  }
}

TEST(text_generation, fits_mixtral_on_80_gb_with_int8_experts) {
  auto const asked =
      text_settings_for({{"model", "mixtral-8x7b"s}, {"experts", "int8"s}, {"batch", 32}});
  EXPECT_THAT(static_cast<double>(asked.memory.device_bytes), DoubleNear(50e9, 1e9));
}

TEST(text_generation, holds_quantised_weights_in_their_own_bytes) {
  auto const gigabytes = [](std::string const& model, std::string const& format) {
    return static_cast<double>(
               text_settings_for({{"model", model}, {"weights", format}}).memory.device_bytes) *
           1e-9;
  };
  // 6.98e9 weights in the layers, and 0.525e9 each in the embedding and the head.
  EXPECT_NEAR(gigabytes("llama-3-8b", "int8"), 6.98 + 0.525 * (2 + 1), 0.15);
  EXPECT_NEAR(gigabytes("llama-3-8b", "int4"), 6.98 * 4.5 / 8 + 0.525 * (2 + 1), 0.15);
  // The published checkpoints' sizes.
  EXPECT_NEAR(gigabytes("gpt-oss-20b", "bf16"), 13.8, 0.15);
  EXPECT_NEAR(gigabytes("gpt-oss-120b", "bf16"), 65.3, 0.15);
}

TEST(text_generation, refuses_settings_by_name) {
  auto const refused = [](param_values const& params) {
    return refused_key("text-generation", params);
  };
  EXPECT_EQ(refused({{"model", "meta-llama/Meta-Llama-3-8B"s}}), "params.model");
  EXPECT_EQ(refused({{"model", ""s}}), "params.model");
  EXPECT_EQ(refused({{"experts", "int8"s}}), "params.experts");
  EXPECT_EQ(refused({{"model", "gpt-oss-20b"s}, {"experts", "int8"s}}), "params.experts");
  EXPECT_EQ(refused({{"model", DECODERS_SAVED "/llama"s}, {"weights", "int4"s}}), "params.weights");
  EXPECT_EQ(refused({{"data", "questions.jsonl"s}}), "params.data");
  EXPECT_EQ(refused({{"batch", 4}, {"prompts", 3}}), "params.prompts");
  EXPECT_EQ(refused({{"prompts", 100'000}, {"prompt_tokens", 1000}}), "params.prompts");
  EXPECT_EQ(refused({{"new_tokens", 2048}}), "params.new_tokens");
  EXPECT_EQ(refused({{"prompt_tokens", 1921}}), "params.prompt_tokens");
  EXPECT_EQ(refused({{"prompt_tokens", 1920}}), "");
}

TEST(text_generation, names_a_tensor_that_the_folder_lacks) {
  test::scratch_folder const folder;
  std::filesystem::copy(DECODERS_SAVED "/llama/config.json", folder.path());
  std::filesystem::copy(DECODERS_SAVED "/opt/model.safetensors", folder.path());
  EXPECT_THAT(
      [&] { text_settings_for(on_reference(folder.path())); },
      testing::ThrowsMessage<bad_setting>(HasSubstr("model.embed_tokens.weight is missing")));
}

TEST(prompts, are_as_long_as_gsm8k_questions) {
  std::vector<double> lengths(1000);
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    lengths[i] = static_cast<double>(question_length(i));
  }
  std::ranges::sort(lengths);
  EXPECT_EQ(lengths.front(), 26);
  EXPECT_NEAR(lengths[500], 57, 2);
  EXPECT_NEAR(lengths[950], 101, 4);
  EXPECT_EQ(lengths.back(), 141);
  EXPECT_NEAR(std::reduce(lengths.begin(), lengths.end()) / 1000, 61, 2);
}

TEST(text_settings, refuse_what_a_record_would_name_but_the_work_would_lack) {
  auto const refusal = [](workload_config config) -> std::string {
    try {
      std::ignore = text_settings{config};
      return "";
    } catch (bad_setting const& error) {
      return error.key() + ": " + error.what();
    }
  };
  using testing::StartsWith;
  auto const elsewhere = settings_of("model", {{"model_path", std::string{"my/llama"}}});
  EXPECT_THAT(refusal({.model = elsewhere}), StartsWith("model.model_path"));
  EXPECT_EQ(refusal({.params = settings_of("params", {{"model", std::string{"phi-2"}}}),
                     .model = elsewhere}),
            "");
  EXPECT_THAT(
      refusal({.generation_kwargs = settings_of("generation_kwargs", {{"max_new_tokens", 4}})}),
      StartsWith("generation_kwargs.max_new_tokens"));
  EXPECT_THAT(
      refusal({.params = settings_of(
                   "params", {{"model", std::string{DECODERS_SAVED "/llama/model.safetensors"}}})}),
      testing::HasSubstr("give its folder"));
}

/// Loses the last sequence's keys and values in a step of decoding, as a wrong index would.
struct forgetful_backend final : ops::reference_backend {
  void append_to_cache(ops::kv_cache const& cache, ops::tensor const& qkv,
                       ops::token_places const& places, ops::qk_transform const& how) override {
    reference_backend::append_to_cache(cache, qkv, places, how);
    if (auto const slots = cache.keys.shape[0]; qkv.shape[0] == slots) {
      fill_bytes(cache.values[slots - 1], 0);
    }
  }
};

struct second_best_backend final : ops::reference_backend {
  void argmax_sample(ops::tensor const& tokens, ops::tensor const& output_ids,
                     ops::token_places const& places, ops::tensor const& logits) override {
    reference_backend::argmax_sample(tokens, output_ids, places, logits);
    *tokens.data<std::int32_t>() ^= 1;
  }
};

TEST(text_checks, the_miniature_catches_a_broken_cache_or_choice) {
  for (auto const name : models::known_decoders()) {
    auto const shape = models::known_decoder(name).value();
    forgetful_backend forgetful;
    second_best_backend second_best;
    EXPECT_THAT(check_miniature(forgetful, shape, {dtype::fp32}), fails_with("relative error"));
    EXPECT_THAT(check_miniature(second_best, shape, {dtype::fp32}), fails_with("relative error"));
  }
}

/// Leaves out one feature of gpt-oss, as a wrong kernel might.
struct plainer_backend final : ops::reference_backend {
  enum class feature { window, sinks, expert_choice };

  explicit plainer_backend(feature left_out) : lacks{left_out} {}

  void attend_to_cache(ops::tensor const& out, ops::cached_attention const& in) override {
    auto plainer = in;
    plainer.window = lacks == feature::window ? 0 : in.window;
    plainer.sinks = lacks == feature::sinks ? ops::tensor{} : in.sinks;
    reference_backend::attend_to_cache(out, plainer);
  }

  void expert_linear(ops::tensor const& out, ops::tensor const& x,
                     ops::linear_weights const& weights, ops::routing const& chosen,
                     ops::epilogue then) override {
    auto plainer = weights;
    if (lacks == feature::expert_choice) {
      plainer.matrix.strides[0] = 0;
    }
    reference_backend::expert_linear(out, x, plainer, chosen, then);
  }

  feature lacks;
};

TEST(text_checks, each_feature_of_gpt_oss_moves_the_miniature_past_the_limit_of_bf16) {
  using enum plainer_backend::feature;
  for (auto const left_out : {window, sinks, expert_choice}) {
    plainer_backend device{left_out};
    EXPECT_THAT(
        check_miniature(device, models::known_decoder("gpt-oss-20b").value(), {dtype::fp32}),
        testing::Field(&output_check::detail, testing::ContainsRegex("at most 0\\.[1-9]")));
  }
}

TEST(text_checks, recomputing_catches_a_broken_cache) {
  auto const asked = text_settings_for(on_reference(DECODERS_SAVED "/phi"));
  forgetful_backend device;
  ops::context memory{device, asked.memory};
  models::decoder const model{memory, asked.model.shape, *asked.model.weights, asked.types,
                              asked.request.cache()};
  models::generator writer{memory, model, asked.request};
  writer.capture_passes();
  auto const tokens = writer.generate(0).tokens;
  EXPECT_THAT(check_recomputation(memory, model, asked.request.prompts, tokens, writer.logits(0)),
              fails_with("relative error"));
}

TEST(text_checks, logits_that_are_not_finite_leave_no_token) {
  ops::reference_backend device;
  ops::context memory{device, {.device_bytes = 4096}};
  auto const zeros = [&](std::size_t count) {
    return memory.constant(ops::host_view(models::token_list(count)));
  };
  auto const output_ids = zeros(2).reshape({1, 2});
  device.argmax_sample(zeros(1), output_ids, {zeros(1), zeros(1)},
                       memory.constant(ops::host_view(std::array{1.0F, NAN, 0.0F}, {1, 3})));
  EXPECT_THAT(check_tokens(std::array{memory.integers_of(output_ids)}),
              fails_with("token 2 of prompt 1"));
}

}  // namespace
}  // namespace perflane::bench
