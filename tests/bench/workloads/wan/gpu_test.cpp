// Wan's workloads on a GPU.

#include "fixtures/gpu_test.hpp"
#include "bench/workloads/collective/two_gpu_test.hpp"
#include "bench/workloads/wan/two_ranks.hpp"
#include "bench/workloads/workload_driver.hpp"
#include "fixtures/scratch_cache.hpp"
#include "ops/cuda/cuda_backend.hpp"
#include "workloads/wan/small_check.hpp"

namespace perflane::bench {
namespace {

using wan_on_gpu = gpu_test;

TEST_F(wan_on_gpu, every_stage_matches_the_reference) {
  ops::cuda_backend gpu{ops::tuning::first_plan};
  for (auto const& like : std::vector<models::wan::generation>{
           {},
           {.guidance = 1, .text_type = dtype::fp32, .text_placement = ops::placement::host},
           {.type = dtype::fp32, .text_type = dtype::fp32}}) {
    EXPECT_THAT(check_stages_against_reference(gpu, like), passes());
  }
}

TEST_F(wan_on_gpu, a_model_folder_of_odd_widths_makes_a_repeatable_video) {
  scratch_cache const cache;
  workload_config config{
      .model = settings_of("model", {{"model_path", WAN_SAVED "/model"}}),
      .generation_kwargs = settings_of(
          "generation_kwargs",
          {{"height", 16}, {"width", 48}, {"num_frames", 9}, {"num_inference_steps", 3}})};
  expect_sound(*create_workload("wan-t2v", config));
}

void expect_two_ranks_to_equal_one_on(int devices) {
  settings defaults{"params"};
  auto const ranks = open_ranks(backend_choice{defaults}, devices, &backend_choice::open_untuned);
  for (auto const type : {dtype::fp32, dtype::bf16}) {
    expect_two_ranks_to_equal_one(ranks, type, stage_limit(type));
    EXPECT_THAT(check_two_ranks_against_reference(ranks, {.type = type, .text_type = type}),
                passes());
  }
}

std::unique_ptr<workload> tiny_video(bool two_ranks_on_one_device, int gpus) {
  workload_config config{
      .params = settings_of(
          "params", {{"shape", "tiny"}, {"two_ranks_on_one_device", two_ranks_on_one_device}}),
      .init_kwargs = settings_of("init_kwargs", {{"num_gpus", gpus}}),
      .generation_kwargs = settings_of(
          "generation_kwargs",
          {{"height", 48}, {"width", 48}, {"num_frames", 9}, {"num_inference_steps", 3}})};
  return create_workload("wan-t2v", config);
}

TEST_F(wan_on_gpu, two_ranks_on_one_gpu_equal_one) { expect_two_ranks_to_equal_one_on(1); }

TEST_F(wan_on_gpu, two_ranks_on_one_gpu_make_a_repeatable_video) {
  scratch_cache const cache;
  expect_sound(*tiny_video(true, 1));
}

TEST_F(wan_on_gpu, two_ranks_never_fall_back_to_one_gpu) {
  if (visible_gpus() > 1) {
    GTEST_SKIP() << "there is a second GPU";
  }
  settings defaults{"params"};
  EXPECT_THAT(
      [&] { return open_ranks(backend_choice{defaults}, 2, &backend_choice::open_untuned); },
      testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("needs 2 GPUs")));
}

TEST_F(on_two_gpus, wan_equals_one_rank_and_makes_a_repeatable_video) {
  auto const video = tiny_video(false, 2);
  if (auto const reason = video->describe().skip_reason; !reason.empty()) {
    GTEST_SKIP() << reason;
  }
  scratch_cache const cache;
  expect_two_ranks_to_equal_one_on(2);
  expect_sound(*video);
}

TEST_F(wan_on_gpu, a_kernel_is_a_benchmark_of_its_own) {
  scratch_cache const cache;
  expect_sound(*create_workload("wan-kernel", {{"kernel", "qk-norm-rope"}}));
}

}  // namespace
}  // namespace perflane::bench
