#pragma once

// 4-bit NormalFloat, the type in which QLoRA holds frozen weights.

#include <cmath>
#include <cstdint>

#include <perflane/seeded.hpp>

#include "ops/tensor.hpp"

namespace perflane::ops {

inline constexpr int nf4_levels = 16;

/// The value of a 4-bit code. The levels are quantiles of the normal distribution, scaled to [-1,
/// 1], with an exact zero.
[[nodiscard]] PERFLANE_HOST_DEVICE inline float nf4_level(unsigned code) {
  // NOLINTNEXTLINE(*-avoid-c-arrays): kernels cannot index a std::array.
  constexpr float levels[nf4_levels] = {-1.0F,        -0.69619280F, -0.52507305F,  -0.39491749F,
                                        -0.28444138F, -0.18477343F, -0.091050036F, 0.0F,
                                        0.079580300F, 0.16093020F,  0.24611230F,   0.33791524F,
                                        0.44070983F,  0.56261700F,  0.72295684F,   1.0F};
  return levels[code];
}

/// 64 values that are neighbours in row-major order, each stored as a level times the block's
/// scale.
struct nf4_block {
  static constexpr int size = 64;
  static constexpr int codes_in_word = 8;
  static constexpr int words = size / codes_in_word;

  /// Quantises 64 values: their greatest magnitude is the scale, and each gets the nearest level.
  template <typename T>
  [[nodiscard]] PERFLANE_HOST_DEVICE static nf4_block of(T const* values) {
    nf4_block block{};
    for (int i = 0; i < size; ++i) {
      block.scale = fmaxf(block.scale, fabsf(static_cast<float>(values[i])));
    }
    for (int i = 0; i < size; ++i) {
      float const share = static_cast<float>(values[i]) / block.scale;
      unsigned code = 0;
      while (code + 1 < nf4_levels && 2 * share > nf4_level(code) + nf4_level(code + 1)) {
        ++code;
      }
      block.codes[i / codes_in_word] |= code << (4U * (i % codes_in_word));
    }
    return block;
  }

  [[nodiscard]] PERFLANE_HOST_DEVICE static unsigned code_in(std::uint32_t word, unsigned place) {
    return (word >> (4 * place)) % nf4_levels;
  }

  float scale;
  std::uint32_t codes[words];  // NOLINT(*-avoid-c-arrays): as above.
};

/// The shape of the INT8 tensor that holds this many values as blocks.
[[nodiscard]] inline dims nf4_shape(std::int64_t values) {
  require(values % nf4_block::size == 0, "NF4 holds only whole blocks of 64 values");
  return {values / nf4_block::size, sizeof(nf4_block)};
}

}  // namespace perflane::ops
