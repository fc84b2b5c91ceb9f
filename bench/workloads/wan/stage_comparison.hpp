#pragma once

#include <future>
#include <vector>

#include <perflane/checks.hpp>

#include "models/wan/video_pipeline.hpp"
#include "ops/agreement.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::bench {

inline constexpr double fp32_stage_limit = 1e-4;
/// The output is rounded to BF16, by up to 2^-9, and attention's weights are too.
inline constexpr double bf16_kernel_limit = 0x1p-8;

/// Checks the reference back end itself: decoding a frame at a time must equal decoding all at
/// once.
[[nodiscard]] output_check check_frame_cache();

/// Compares attention to as many keys as a video has with the reference. A miniature has too few
/// to reach that kernel.
[[nodiscard]] output_check check_long_attention(ops::backend& device, dtype type);

[[nodiscard]] inline models::wan::generation in_fp32(models::wan::generation request) {
  request.type = request.text_type = dtype::fp32;
  return request;
}

/// Runs each stage of a small pipeline on `device` and on the reference back end, from the same
/// input. Passes when every relative error is within `limit`.
template <typename Pipeline, typename Checkpoint>
[[nodiscard]] output_check compare_stages(ops::backend& device, Checkpoint const& model,
                                          models::wan::generation const& request, double limit) {
  using models::dry_pass_of;
  auto const exact = in_fp32(request);
  ops::reference_backend reference;
  ops::context expected{reference, dry_pass_of<Pipeline>(model, exact).memory};
  ops::context actual{device, dry_pass_of<Pipeline>(model, request).memory};
  device.fill_bytes(actual.device.unused(), poison_byte);
  Pipeline const slow{expected, model, exact};
  Pipeline const fast{actual, model, request};

  std::vector<named_check> stages;
  auto const compare = [&](char const* name, auto stage, auto output) {
    auto on_host = std::async(std::launch::async, stage, &slow);  // While the device plans.
    (fast.*stage)();
    on_host.get();
    auto const& wanted = (slow.*output)();
    auto const& got = (fast.*output)();
    stages.push_back({name, ops::check_against_reference(actual.values_of(got),
                                                         expected.values_of(wanted), limit)});
    device.upload(got, wanted);  // The next stage starts from the same input on both.
  };
  compare("text", &Pipeline::encode_text, &Pipeline::texts);
  compare("denoising", &Pipeline::denoise, &Pipeline::latent);
  compare("decoding", &Pipeline::decode, &Pipeline::video);
  stages.push_back({"long attention", check_long_attention(device, request.type)});
  return combine(stages);
}

}  // namespace perflane::bench
