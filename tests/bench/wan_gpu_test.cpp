// Wan's workloads on a GPU.

#include "fixtures/gpu_test.hpp"
#include "fixtures/scratch_cache.hpp"
#include "ops/cuda/cuda_backend.hpp"
#include "wan/small_check.hpp"
#include "workload_driver.hpp"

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

TEST_F(wan_on_gpu, a_kernel_is_a_benchmark_of_its_own) {
  scratch_cache const cache;
  expect_sound(*create_workload("wan-kernel", {{"kernel", "qk-norm-rope"}}));
}

}  // namespace
}  // namespace perflane::bench
