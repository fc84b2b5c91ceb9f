// The quantised formats against values worked out by hand.

#include "ops/quantisation.hpp"

#include <gmock/gmock.h>

#include "ops/reference/reference_backend.hpp"

namespace perflane::ops {
namespace {

/// What one block that starts with `values`, and is otherwise zero, gives back for them.
std::vector<float> through(weight_format format, std::vector<float> values) {
  reference_backend device;
  context memory{device, {.device_bytes = 4096}};
  auto const weights = take_weights(memory.device, {1, four_bit_block}, dtype::fp32, format, false);
  auto block = values;
  block.resize(four_bit_block);
  device.quantise(weights, host_view(block, {1, four_bit_block}));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = stored_rows{weights}.at(0, i);
  }
  return values;
}

TEST(four_bit_weights, int4_keeps_the_extreme_and_has_one_level_less_on_the_other_side) {
  EXPECT_THAT(through(weight_format::int4, {4, -4, 0.7F, -0.2F}),
              testing::ElementsAre(4, -3.5F, 0.5F, 0));
}

TEST(four_bit_weights, mxfp4_scales_by_a_power_of_two_and_saturates) {
  EXPECT_THAT(through(weight_format::mxfp4, {-15, 5, 7, 0.9F}), testing::ElementsAre(-12, 4, 8, 1));
}

TEST(quantised_weights, keep_zeros_and_hide_no_nan_or_infinity) {
  for (auto const format : {weight_format::int8, weight_format::int4, weight_format::mxfp4}) {
    EXPECT_THAT(through(format, {0}), testing::ElementsAre(0));
    for (float const bad : {NAN, INFINITY}) {
      EXPECT_FALSE(std::isfinite(through(format, {1, bad, 2})[1]));
    }
  }
}

}  // namespace
}  // namespace perflane::ops
