// SDXL on the reference back end, against what diffusers and transformers computed with the same
// weights (saved/save_outputs.py), and its full-size cost against the published architecture.

#include <algorithm>
#include <tuple>

#include <gmock/gmock.h>

#include <perflane/checks.hpp>

#include "bench/models/parameter_counter.hpp"
#include "models/sdxl/pipeline.hpp"
#include "models/weights/safetensors.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::models::sdxl {
namespace {

class saved_sdxl : public testing::Test {
 protected:
  template <typename T>
  [[nodiscard]] static std::vector<T> values_in(ops::tensor const& stored) {
    return {stored.data<T>(), stored.data<T>() + stored.size()};
  }

  [[nodiscard]] generation saved_request() const {
    auto const ids = [&](std::int64_t prompt) {
      return std::array{values_in<std::int32_t>(saved.at("ids")[prompt]),
                        values_in<std::int32_t>(saved.at("ids_2")[prompt])};
    };
    return {.height = 16,
            .width = 24,
            .batch = 2,
            .steps = 5,
            .prompt = ids(0),
            .negative_prompt = ids(1),
            .type = dtype::fp32};
  }

  /// Every value, and not only their norm, must be within 1e-4 of `scale`.
  void expect_saved(ops::tensor const& values, char const* name, float scale = 1.0F) const {
    EXPECT_EQ(values.shape, saved.at(name).shape);
    EXPECT_THAT(memory.values_of(values), testing::Pointwise(testing::FloatNear(1e-4F * scale),
                                                             values_in<float>(saved.at(name))))
        << name;
  }

  void SetUp() override { device.fill_bytes(memory.device.unused(), poison_byte); }

  /// An untrained UNet removes no noise, so the latents keep the first sigma's size.
  static constexpr float latent_scale = 14.6F;

  safetensors saved{SDXL_SAVED "/outputs.safetensors"};
  checkpoint model = checkpoint::open(SDXL_SAVED "/model");
  ops::reference_backend device;
  ops::context memory{device, {.device_bytes = 4 << 20}};
};

TEST_F(saved_sdxl, the_text_encoders_match) {
  pipeline const stages{memory, model, saved_request()};
  stages.encode_text();
  expect_saved(stages.texts(), "texts");
  expect_saved(stages.pooled(), "pooled");
}

TEST_F(saved_sdxl, the_schedule_matches_at_twenty_steps) {
  euler_schedule const schedule{model_shape{}.noise, 20};
  EXPECT_THAT(schedule.times,
              testing::Pointwise(testing::FloatEq(), values_in<float>(saved.at("times"))));
  EXPECT_THAT(schedule.sigmas,
              testing::Pointwise(testing::DoubleNear(1e-4), values_in<float>(saved.at("sigmas"))));
}

TEST_F(saved_sdxl, the_denoising_matches) {
  pipeline const stages{memory, model, saved_request()};
  device.upload(stages.noise(), saved.at("noise"));
  device.upload(stages.texts(), saved.at("texts"));
  device.upload(stages.pooled(), saved.at("pooled"));
  stages.denoise();
  expect_saved(stages.prediction(), "prediction");
  expect_saved(stages.latents(), "latents", latent_scale);
}

TEST_F(saved_sdxl, the_denoising_matches_without_guidance) {
  auto request = saved_request();
  request.guidance = 1;
  pipeline const stages{memory, model, request};
  device.upload(stages.noise(), saved.at("noise"));
  stages.encode_text();
  stages.denoise();
  expect_saved(stages.latents(), "unguided_latents", latent_scale);
}

TEST_F(saved_sdxl, the_decoder_matches) {
  pipeline const stages{memory, model, saved_request()};
  device.upload(stages.latents(), saved.at("noise"));
  stages.decode();
  expect_saved(stages.images(), "images_of_noise");
}

TEST_F(saved_sdxl, the_whole_pipeline_matches) {
  pipeline const stages{memory, model, saved_request()};
  device.upload(stages.noise(), saved.at("noise"));
  for (auto const& stage : stages.stages()) {
    stage();
  }
  expect_saved(stages.images(), "images");
}

TEST_F(saved_sdxl, a_batch_equals_its_images_made_alone_from_their_seeds) {
  auto const images_of = [&](std::int64_t batch, std::uint64_t seed) {
    auto request = saved_request();
    request.steps = 2;
    request.batch = batch;
    request.seed = seed;
    ops::arena::scope const temporaries{memory.device};
    pipeline const stages{memory, model, request};
    for (auto const& stage : stages.stages()) {
      stage();
    }
    return memory.values_of(stages.images());
  };
  auto alone = images_of(1, 7);
  auto const second = images_of(1, 8);
  EXPECT_NE(alone, second);
  alone.insert(alone.end(), second.begin(), second.end());
  EXPECT_EQ(images_of(2, 7), alone);
}

generation full_request(std::int64_t batch = 1) {
  token_list const ids(77);
  return {.batch = batch, .prompt = {ids, ids}, .negative_prompt = {ids, ids}};
}

TEST(full_sdxl, has_the_published_parameters) {
  std::array<std::shared_ptr<parameter_counter>, 4> counts;
  std::ranges::generate(counts, [] { return std::make_shared<parameter_counter>(); });
  auto request = full_request();
  request.steps = 2;
  std::ignore = dry_pass({{}, {counts[0], counts[1]}, counts[2], counts[3]}, request);
  constexpr std::int64_t unread = 7'087'872 + 2 * 768;  // The last layer and the final norm.
  EXPECT_EQ(counts[0]->total + unread, 123'060'480);
  EXPECT_EQ(counts[1]->total, 694'659'840);
  EXPECT_EQ(counts[2]->total, 2'567'463'684);
  EXPECT_EQ(counts[3]->total, 49'490'199);
}

TEST(full_sdxl, counts_the_published_flops_and_decodes_a_batch_in_one_images_memory) {
  auto const cost_of = [](int steps, std::int64_t batch) {
    auto request = full_request(batch);
    request.steps = steps;
    return dry_pass(checkpoint::seeded({}), request);
  };
  auto const two = cost_of(2, 1);
  double const pass = (cost_of(3, 1).flops[1] - two.flops[1]) / 2;
  double const once_a_prompt = two.flops[1] / 2 - 2 * pass;  // diffusers does this in each pass.
  // Folding the upsamplings saves 0.129 TFLOP in a pass, and 1.538 in the decoder.
  EXPECT_NEAR(pass + once_a_prompt + 0.129e12, 6.76e12, 0.005e12);
  constexpr double padding = 2.0 * 1024 * 1024 * 128 * 9 * 5;  // Five more colours.
  EXPECT_NEAR(two.flops[2] - padding + 1.538e12, 10.47e12, 0.005e12);

  auto const pair = cost_of(2, 2);
  EXPECT_EQ(pair.flops[2], 2 * two.flops[2]);
  EXPECT_LT(pair.memory.device_bytes, two.memory.device_bytes + 10'000'000);
}

}  // namespace
}  // namespace perflane::models::sdxl
