// Cosmos on the reference back end, against what diffusers and transformers computed with the same
// weights (saved/save_outputs.py), and its full-size cost against the published architecture.

#include <gmock/gmock.h>

#include <perflane/checks.hpp>

#include "bench/models/cosmos/saved_folder.hpp"
#include "bench/models/parameter_counter.hpp"
#include "models/cosmos/pipeline.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::models::cosmos {
namespace {

class saved_cosmos : public testing::Test {
 protected:
  saved_cosmos() { device.fill_bytes(memory.device.unused(), poison_byte); }

  [[nodiscard]] wan::generation saved_request() const {
    return {.height = 32,
            .width = 48,
            .frames = 5,
            .steps = 5,
            .guidance = 3,
            .prompt = memory.integers_of(saved.at("prompt")),
            .negative_prompt = memory.integers_of(saved.at("negative_prompt")),
            .text_rows = 128,
            .type = dtype::fp32};
  }

  [[nodiscard]] auto matches(std::string const& name) const {
    return testing::Pointwise(testing::FloatNear(1e-4F), memory.values_of(saved.at(name)));
  }

  [[nodiscard]] std::vector<float> velocity_with(conventions form) {
    auto const latent = memory.constant(saved.at("noise"));
    auto const velocity = memory.device.take(dtype::fp32, latent.shape);
    std::array const sigmas{0.9, 0.6789};
    dit const network{memory, model.shape.dit, *model.dit, dtype::fp32, latent.shape, sigmas, form};
    network.predict(velocity, network.start_step(1, latent),
                    network.embed_text(saved.at("texts")[0]));
    return memory.values_of(velocity);
  }

  test::scratch_folder scratch;
  checkpoint model = checkpoint::open(test::copy_saved_cosmos(scratch));
  safetensors saved{COSMOS_SAVED "/outputs.safetensors"};
  ops::reference_backend device;
  ops::context memory{device, {.device_bytes = 8 << 20}};
};

TEST_F(saved_cosmos, a_dit_pass_matches_in_both_forms) {
  EXPECT_THAT(velocity_with(as_in_diffusers), matches("diffusers_velocity"));
  EXPECT_THAT(velocity_with({}), matches("fastvideo_velocity"));
}

TEST_F(saved_cosmos, each_convention_shows_in_a_pass) {
  for (auto const form : {conventions{.padding_mask = 0}, conventions{.head_norm_epsilon = 1e-5F},
                          conventions{.rounds_time = false}}) {
    EXPECT_THAT(velocity_with(form), testing::Not(matches("fastvideo_velocity")));
  }
}

TEST_F(saved_cosmos, denoising_matches_as_diffusers_does_it) {
  pipeline const stages{memory, model, saved_request(), as_in_diffusers};
  device.upload(stages.noise(), saved.at("noise"));
  device.upload(stages.texts(), saved.at("texts"));
  stages.denoise();
  EXPECT_THAT(memory.values_of(stages.latent()), matches("diffusers_latent"));
}

TEST_F(saved_cosmos, every_stage_matches_as_fastvideo_does_it_in_the_memory_of_a_dry_pass) {
  pipeline const stages{memory, model, saved_request()};
  device.upload(stages.noise(), saved.at("noise"));
  for (auto const& stage : stages.stages()) {
    stage();
  }
  EXPECT_THAT(memory.values_of(stages.texts()), matches("texts"));
  EXPECT_THAT(memory.values_of(stages.latent()), matches("fastvideo_latent"));
  EXPECT_THAT(memory.values_of(stages.video()[4]), matches("fastvideo_last_frame"));
  EXPECT_EQ(memory.peak().device_bytes,
            models::dry_pass_of<pipeline>(model, saved_request()).memory.device_bytes);
}

TEST_F(saved_cosmos, the_text_encoders_config_may_be_as_transformers_4_wrote_it) {
  scratch.write("text_encoder/config.json", R"({
      "model_type": "qwen2_5_vl", "vocab_size": 100, "max_position_embeddings": 32768,
      "num_hidden_layers": 3, "hidden_size": 16, "intermediate_size": 20, "rms_norm_eps": 1e-5,
      "num_attention_heads": 2, "num_key_value_heads": 1, "rope_theta": 1e6,
      "rope_scaling": {"type": "mrope", "mrope_section": [2, 1, 1]}})");
  pipeline const stages{memory, checkpoint::open(scratch.path()), saved_request()};
  stages.encode_text();
  EXPECT_THAT(memory.values_of(stages.texts()), matches("texts"));
}

TEST(full_size_cosmos, has_the_published_parameters_and_does_the_published_work) {
  auto const text = std::make_shared<parameter_counter>();
  auto const transformer = std::make_shared<parameter_counter>();
  auto model = checkpoint::seeded({});
  model.text = text;
  model.dit = transformer;
  auto request = preset();
  request.steps = 1;
  request.prompt = request.negative_prompt = std::vector<std::int32_t>(512);
  auto const flops = models::dry_pass_of<pipeline>(model, request).flops;

  EXPECT_EQ(transformer->total, 2'059'174'912);
  EXPECT_EQ(text->total, 7'615'616'512 - 152'064 * 3584);  // Qwen2.5-7B without its head.
  // A dry pass does not count attention to a cache, which is 0.105 TFLOP a prompt.
  EXPECT_NEAR(flops[0] / 2 + 0.105e12, 6.8e12, 0.05e12);
  // The text's projection, keys and values (0.225 TFLOP) are made for 2 prompts, not 4 passes.
  // The passes of each step share their first self-attention (42.98 TFLOP).
  EXPECT_NEAR((flops[1] + 2 * 0.225e12 + 2 * 42.98e12) / 4, 1377e12, 0.5e12);
  // The decoder's last convolution computes 8 channels for its 3 (1.8 TFLOP more).
  // Folding the upsamplings saves 27.0 TFLOP.
  EXPECT_NEAR(flops[2] - 1.8e12 + 27.0e12, 594e12, 0.5e12);
  EXPECT_EQ(karras_sigmas(preset().steps).size(), 36 + 1);
}

}  // namespace
}  // namespace perflane::models::cosmos
