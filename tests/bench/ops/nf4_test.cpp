#include "ops/nf4.hpp"

#include <array>

#include <gmock/gmock.h>

#include "ops/context.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::ops {
namespace {

/// Appendix E of "QLoRA: Efficient Finetuning of Quantized LLMs".
constexpr std::array published_levels{-1.0,
                                      -0.6961928009986877,
                                      -0.5250730514526367,
                                      -0.39491748809814453,
                                      -0.28444138169288635,
                                      -0.18477343022823334,
                                      -0.09105003625154495,
                                      0.0,
                                      0.07958029955625534,
                                      0.16093020141124725,
                                      0.24611230194568634,
                                      0.33791524171829224,
                                      0.44070982933044434,
                                      0.5626170039176941,
                                      0.7229568362236023,
                                      1.0};

std::vector<float> through_nf4(std::vector<float> const& values) {
  reference_backend device;
  context memory{device, {.device_bytes = 1 << 16}};
  auto const x = memory.constant(host_view(values, {std::ssize(values)}));
  auto const blocks = memory.device.take(dtype::int8, nf4_shape(x.size()));
  device.training().quantise_nf4(blocks, x);
  device.fill_bytes(x, 0xff);
  device.training().dequantise_nf4(x, blocks);
  return memory.values_of(x);
}

TEST(nf4, has_the_published_code_book) {
  for (unsigned code = 0; code < nf4_levels; ++code) {
    EXPECT_EQ(nf4_level(code), published_levels.at(code)) << code;
  }
}

TEST(nf4, takes_the_nearest_level_at_each_block_s_own_scale) {
  std::vector<float> values;
  std::vector<float> nearest;
  for (double const scale : {0.03, 40.0, 1.0}) {
    for (int i = 0; i < nf4_block::size; ++i) {
      double const share = i == 5 ? -1.0 : seeded_uniform(7, values.size());
      auto const level = std::ranges::min(
          published_levels, {}, [&](double candidate) { return std::abs(candidate - share); });
      values.push_back(static_cast<float>(scale * share));
      nearest.push_back(static_cast<float>(scale * level));
    }
  }
  EXPECT_THAT(through_nf4(values), testing::Pointwise(testing::FloatEq(), nearest));
}

TEST(nf4, keeps_a_block_of_zeros) {
  EXPECT_THAT(through_nf4(std::vector<float>(nf4_block::size)), testing::Each(0.0F));
}

TEST(nf4, takes_four_and_a_half_bits_and_only_whole_blocks) {
  EXPECT_EQ(nf4_shape(640).product() * 8, 640 * 4.5);
  EXPECT_THROW(std::ignore = nf4_shape(65), std::invalid_argument);
}

}  // namespace
}  // namespace perflane::ops
