#pragma once

// Plays the same calls on the GPU and on the reference back end, and compares what they give.

#include <algorithm>
#include <cmath>

#include <perflane/checks.hpp>

#include "fixtures/check_matchers.hpp"
#include "fixtures/gpu_test.hpp"
#include "ops/agreement.hpp"
#include "ops/cuda/cuda_backend.hpp"
#include "ops/operand_maker.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::ops {

using bench::operand_maker;

/// Makes operands, calls operators, and gives the tensors to compare.
using scenario = std::function<std::vector<tensor>(operand_maker&, backend&, context&)>;

using integers = std::vector<std::int32_t>;

inline tensor placed(context& memory, integers const& values) {
  return memory.constant(host_view(values));
}

class cuda_operators : public gpu_test, public testing::WithParamInterface<dtype> {
 protected:
  void SetUp() override {
    gpu_test::SetUp();
    if (!IsSkipped()) {
      gpu.emplace(tuning::first_plan);
    }
  }

  static std::vector<std::vector<float>> outputs_of(backend& device, dtype type,
                                                    scenario const& play) {
    context memory{device, {.device_bytes = bytes_for_operands}};
    device.fill_bytes(memory.device.unused(), poison_byte);
    operand_maker maker{memory, type, bench::kernel_size::small};
    std::vector<std::vector<float>> outputs;
    for (auto const& output : play(maker, device, memory)) {
      if (output.type == dtype::int32) {
        auto const whole = memory.integers_of(output);
        outputs.emplace_back(whole.begin(), whole.end());
      } else {
        outputs.push_back(memory.values_of(output));
      }
    }
    return outputs;
  }

  /// The GPU may instead agree with `or_else`, which runs on the reference only.
  void expect_agreement(scenario const& play, scenario const& or_else = {}) {
    reference_backend reference;
    auto const expected = outputs_of(reference, dtype::fp32, play);
    auto const also_right = or_else ? outputs_of(reference, dtype::fp32, or_else) : expected;
    auto const actual = outputs_of(*gpu, GetParam(), play);
    double const limit = error_limit();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_THAT((std::array{check_against_reference(actual[i], expected[i], limit),
                              check_against_reference(actual[i], also_right[i], limit)}),
                  testing::Contains(passes()))
          << "output " << i;
    }
  }

  void expect_equality(scenario const& play) {
    reference_backend reference;
    EXPECT_EQ(outputs_of(*gpu, GetParam(), play), outputs_of(reference, dtype::fp32, play));
  }

  /// Expects the same bits in `x` from a graph of `chain` as when the GPU rests wherever that calls
  /// its argument.
  void expect_same_apart_and_captured(context const& memory, tensor const& x,
                                      std::function<void(work const&)> const& chain) {
    chain([&] { PERFLANE_CUDA_CHECK(cudaStreamSynchronize(gpu->stream())); });
    auto const apart = memory.values_of(x);
    ASSERT_TRUE(std::ranges::all_of(apart, [](float value) { return std::isfinite(value); }));
    gpu->fill_bytes(x, poison_byte);
    gpu->capture([&] { chain([] {}); })();
    EXPECT_EQ(memory.values_of(x), apart);
  }

  /// One rounding of the output, and in attention one of the weights. TF32 would fail FP32's.
  [[nodiscard]] virtual double error_limit() const {
    if (GetParam() == dtype::fp32) {
      return 1e-5;
    }
    return GetParam() == dtype::fp16 ? 0x1p-11 : 0x1p-8;
  }

  static constexpr std::size_t bytes_for_operands = std::size_t{24} << 20U;
  std::optional<cuda_backend> gpu;
};

}  // namespace perflane::ops
