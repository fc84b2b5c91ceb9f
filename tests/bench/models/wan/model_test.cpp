// Wan on the reference back end, against what diffusers and transformers computed with the same
// weights (saved/save_outputs.py), and its full-size cost against the published architecture.

#include <sys/resource.h>

#include <gmock/gmock.h>

#include <perflane/checks.hpp>

#include "models/wan/pipeline.hpp"
#include "models/wan/scheduler.hpp"
#include "models/wan/two_ranks.hpp"
#include "models/weights/safetensors.hpp"
#include "ops/dry/dry_backend.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::models::wan {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

class saved_wan : public testing::Test {
 protected:
  template <typename T>
  [[nodiscard]] std::vector<T> saved_values(char const* name) const {
    auto const stored = saved.at(name);
    return {stored.data<T>(), stored.data<T>() + stored.size()};
  }

  [[nodiscard]] ops::tensor placed(char const* name) { return memory.constant(saved.at(name)); }

  [[nodiscard]] generation saved_request() const {
    return {.height = 32,
            .width = 48,
            .frames = 9,
            .steps = 4,
            .guidance = 3,
            .flow_shift = 7,
            .prompt = saved_values<std::int32_t>("prompt"),
            .negative_prompt = saved_values<std::int32_t>("negative_prompt"),
            .text_rows = 112,
            .type = dtype::fp32,
            .text_type = dtype::fp32};
  }

  /// Every value, and not only their norm, must be within 1e-4.
  void expect_saved(ops::tensor const& values, char const* name) {
    EXPECT_EQ(values.shape, saved.at(name).shape);
    EXPECT_THAT(memory.values_of(values),
                testing::Pointwise(testing::FloatNear(1e-4F), saved_values<float>(name)))
        << name;
  }

  void SetUp() override { device.fill_bytes(memory.device.unused(), poison_byte); }

  safetensors saved{WAN_SAVED "/outputs.safetensors"};
  checkpoint model = checkpoint::open(WAN_SAVED "/model");
  ops::reference_backend device;
  ops::context memory{device, {.device_bytes = 16 << 20, .host_bytes = 1 << 20}};
};

TEST_F(saved_wan, the_text_encoder_matches_resident_or_offloaded) {
  for (auto const where : {ops::placement::device, ops::placement::host}) {
    auto request = saved_request();
    request.text_placement = where;
    pipeline const stages{memory, model, request};
    stages.encode_text();
    expect_saved(stages.texts(), "texts");
  }
}

TEST_F(saved_wan, a_dit_pass_matches) {
  auto const latent = placed("noise");
  auto const velocity = memory.device.take(dtype::fp32, latent.shape);
  dit const network{memory,       model.shape.dit,    *model.dit, dtype::fp32,
                    latent.shape, std::array{1, 874}, 0};
  network.predict(velocity, network.start_step(1, latent), network.embed_text(placed("texts")[0]));
  expect_saved(velocity, "velocity_at_874");
}

TEST_F(saved_wan, a_dit_pass_matches_however_much_of_the_padding_is_folded_away) {
  auto const latent = placed("noise");
  auto const velocity = memory.device.take(dtype::fp32, latent.shape);
  auto const text = placed("texts")[0];
  auto const padding_rows = text.shape[0] - std::ssize(saved_request().prompt);
  ASSERT_GT(padding_rows, 2);
  for (auto const folded : {std::int64_t{1}, padding_rows / 2, padding_rows}) {
    ops::arena::scope const temporaries{memory.device};
    dit const network{memory,       model.shape.dit, *model.dit, dtype::fp32,
                      latent.shape, std::array{874}, folded};
    network.predict(velocity, network.start_step(0, latent), network.embed_text(text));
    expect_saved(velocity, "velocity_at_874");
  }
}

TEST_F(saved_wan, the_scheduler_matches_at_every_step) {
  auto const x = placed("schedule_start");
  auto const velocities = placed("schedule_velocities");
  auto const latents = memory.device.take(dtype::fp32, velocities.shape);
  unipc const scheduler{memory, flow_sigmas(7, 3.0), x.shape};
  for (int step = 0; step < 7; ++step) {
    scheduler.step(step, x, {{1.0, velocities[step]}});
    device.copy(latents[step], x);
  }
  expect_saved(latents, "schedule_latents");
}

TEST_F(saved_wan, the_decoder_matches_in_chunks_or_whole) {
  vae_weights const weights{memory, model.shape.vae, *model.vae, dtype::fp32};
  auto const latent = placed("latent");
  for (std::int64_t const chunk_frames : {1, 2}) {
    auto const video = memory.device.take(dtype::fp32, video_shape(latent.shape));
    decode_video(memory, weights, video, latent, chunk_frames);
    expect_saved(video, "video");
  }
}

TEST_F(saved_wan, a_long_video_is_the_same_however_often_the_frame_cache_rewinds) {
  vae_weights const weights{memory, model.shape.vae, *model.vae, dtype::fp32};
  auto const latent = memory.device.take(dtype::fp32, {16, 12, 1, 2});
  device.fill_seeded(latent, {});
  auto const decoded = [&](std::int64_t chunk_frames) {
    auto const video = memory.device.take(dtype::fp32, video_shape(latent.shape));
    decode_video(memory, weights, video, latent, chunk_frames);
    return memory.values_of(video);
  };
  auto const at_once = decoded(11);
  EXPECT_EQ(decoded(1), at_once);
  EXPECT_EQ(decoded(2), at_once);
}

TEST_F(saved_wan, the_whole_pipeline_matches_in_the_memory_that_a_dry_pass_finds) {
  pipeline const stages{memory, model, saved_request()};
  device.upload(stages.noise(), saved.at("noise"));
  for (auto const& stage : stages.stages()) {
    stage();
  }
  expect_saved(stages.latent(), "latent");
  expect_saved(stages.video(), "video");
  EXPECT_EQ(memory.peak().device_bytes, dry_pass(model, saved_request()).memory.device_bytes);
}

TEST_F(saved_wan, two_ranks_both_match_in_the_memory_that_a_dry_pass_finds) {
  auto const plan = memory_of_two_ranks(model, saved_request());
  comm::host_transport between;
  ops::context second{device, plan[1]};
  device.fill_bytes(second.device.unused(), poison_byte);
  pipeline const stages{memory, model, saved_request()};
  two_rank_denoiser const both{stages, second, between, model, saved_request()};
  device.upload(stages.noise(), saved.at("noise"));
  stages.encode_text();
  both.denoise();
  stages.decode();
  expect_saved(stages.latent(), "latent");
  expect_saved(both.second_tensors().latent, "latent");
  expect_saved(stages.video(), "video");
  EXPECT_LE(memory.peak().device_bytes, plan[0].device_bytes);
  EXPECT_EQ(second.peak().device_bytes, plan[1].device_bytes);
}

TEST(wan_schedule, is_fastvideos) {
  auto const near = [](double value) { return DoubleNear(value, 1e-6); };
  EXPECT_THAT(flow_sigmas(4, 7.0),
              ElementsAre(near(0.999980), near(0.954521), near(0.874969), near(0.699960), 0));
  EXPECT_THAT(timesteps_of(flow_sigmas(4, 3.0)), ElementsAre(999, 899, 749, 499));
}

TEST(t5_positions, buckets_start_where_umt5s_do) {
  std::vector<std::int64_t> starts;
  for (std::int64_t distance = 8; distance < 512; ++distance) {
    if (position_bucket({}, -distance) != position_bucket({}, 1 - distance)) {
      starts.push_back(distance);
    }
    EXPECT_EQ(position_bucket({}, distance), 16 + position_bucket({}, -distance));
  }
  EXPECT_THAT(starts, ElementsAre(8, 12, 16, 23, 32, 46, 64, 91));
}

TEST(full_size_wan, does_the_published_work_and_fits_in_8400_mib_when_offloaded) {
  std::vector<std::int32_t> const longest(512);
  auto const cost = dry_pass(checkpoint::seeded({}), {.frames = 45,
                                                      .steps = 4,
                                                      .prompt = longest,
                                                      .negative_prompt = longest,
                                                      .text_type = dtype::fp32,
                                                      .text_placement = ops::placement::host});
  // The text's embedding, keys and values (0.154 TFLOP) are made for 2 prompts and not for 8
  // passes, and the decoder's last convolution computes 8 channels for its 3 (0.47 more).
  // The passes of each step share their first self-attention (2.51 TFLOP).
  // Folding the upsamplings saves 6.99 TFLOP.
  EXPECT_THAT(cost.flops, ElementsAre(DoubleNear(9.69e12, 0.01e12),
                                      DoubleNear(906.7e12 - 6 * 0.154e12 - 4 * 2.51e12, 0.1e12),
                                      DoubleNear(153.4e12 + 0.47e12 - 6.99e12, 0.1e12)));
  EXPECT_NEAR(static_cast<double>(cost.memory.host_bytes), 4 * 5'680'910'336.0, 2e6);
  EXPECT_LT(cost.memory.device_bytes, std::size_t{8400 - 512} << 20U);  // 512 for workspaces
}

TEST(full_size_wan, two_ranks_halve_the_work_and_add_no_memory_to_the_first) {
  auto const model = checkpoint::seeded({});
  generation const request{.frames = 45, .steps = 4, .prompt = {1}, .negative_prompt = {2}};
  auto const alone = dry_pass(model, request);
  auto const plan = memory_of_two_ranks(model, request);
  EXPECT_EQ(plan[0].device_bytes, alone.memory.device_bytes);
  EXPECT_EQ(plan[1].host_bytes, 0);

  comm::per_rank<ops::dry_backend> counters;
  comm::dry_transport nowhere;
  ops::context first{counters[0], plan[0]};
  ops::context second{counters[1], plan[1]};
  pipeline const stages{first, model, request};
  two_rank_denoiser{stages, second, nowhere, model, request}.denoise();
  for (auto& counter : counters) {
    EXPECT_NEAR(counter.take_flops() / alone.flops[1], 0.5, 0.001);  // Both embed the texts.
  }
}

TEST(full_size_wan, a_dry_pass_of_the_largest_video_makes_none_of_its_tables) {
  auto const peak_resident_kib = [] {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  auto const before = peak_resident_kib();
  auto const cost = dry_pass(
      checkpoint::seeded({}),
      {.height = 4096, .width = 4096, .frames = 1021, .steps = 1, .guidance = 1, .prompt = {1}});
  // Its noise takes 4 GiB, and its RoPE table 8 GiB.
  EXPECT_LT(peak_resident_kib() - before, 1 << 20);
  constexpr double tokens = 256.0 * 256 * 256;
  EXPECT_NEAR(cost.flops[1] / (30 * 4 * tokens * tokens * 1536), 1, 1e-3);
  EXPECT_GT(cost.memory.device_bytes, 2 * tokens * 8960);
}

}  // namespace
}  // namespace perflane::models::wan
