#pragma once

// The layout and the rounding of each weight_format. The host and the GPU use the same code.

#include <cmath>
#include <cstdint>

#include "ops/block_scaled.hpp"
#include "ops/context.hpp"

namespace perflane::ops {

/// The neighbours in a row that share a scale in a 4-bit format. They take 16 bytes, two to a byte
/// with the first in the low half.
inline constexpr int four_bit_block = 32;

[[nodiscard]] PERFLANE_HOST_DEVICE constexpr bool is_four_bit(weight_format format) {
  return format == weight_format::int4 || format == weight_format::mxfp4;
}

/// A weight's magnitude, which for a NaN is infinite, so that it spoils the scale of its INT8 row.
[[nodiscard]] PERFLANE_HOST_DEVICE inline float magnitude_of(float weight) {
  return __builtin_isnan(weight) != 0 ? INFINITY : fabsf(weight);
}

/// Takes uninitialised weights from an arena. `shape` is [out, in] or [experts, out, in], and
/// `type` is the activations'.
[[nodiscard]] linear_weights take_weights(arena& memory, dims const& shape, dtype type,
                                          weight_format format, bool biased);

/// The rows of a dense matrix, or of several one after another, as kernels take them. The methods
/// are for quantised formats.
struct stored_rows {
  explicit stored_rows(linear_weights const& weights)
      : format{weights.format},
        codes{weights.matrix.data<std::uint8_t>()},
        scales{weights.scales.data()},
        inputs{weights.inputs()} {}

  /// INT8's scale of a row. It brings the row's greatest magnitude to 127.
  [[nodiscard]] PERFLANE_HOST_DEVICE float& row_scale(std::int64_t row) const {
    return static_cast<float*>(scales)[row];
  }

  /// A 4-bit block's scale is a BF16, of which MXFP4 stores only the exponent.
  [[nodiscard]] PERFLANE_HOST_DEVICE float block_scale(std::int64_t block) const {
    return __builtin_bit_cast(
        float, format == weight_format::int4
                   ? std::uint32_t{static_cast<std::uint16_t const*>(scales)[block]} << 16U
                   : std::uint32_t{static_cast<std::uint8_t const*>(scales)[block]} << 23U);
  }

  /// The weight that the codes stand for.
  [[nodiscard]] PERFLANE_HOST_DEVICE float at(std::int64_t row, std::int64_t column) const {
    auto const index = row * inputs + column;
    if (format == weight_format::int8) {
      return row_scale(row) * static_cast<float>(static_cast<std::int8_t>(codes[index]));
    }
    int const code = codes[index / 2] >> (index % 2 * 4) & 0xf;
    return block_scale(index / four_bit_block) *
           (format == weight_format::int4 ? static_cast<float>(code - 8) : from_e2m1(code));
  }

  /// Stores one INT8 code, rounded to nearest even, once its row has its scale.
  PERFLANE_HOST_DEVICE void store_int8(std::int64_t row, std::int64_t column, float value) const {
    float const scale = row_scale(row);
    auto const level =
        static_cast<int>(scale > 0 && scale < INFINITY ? rintf(value / scale) : 0.0F);
    codes[row * inputs + column] = static_cast<std::uint8_t>(level);
  }

  /// Stores a 4-bit block of the dense `matrix`. Its extreme value becomes -8 in INT4, and in MXFP4
  /// sets the scale as the OCP's specification says. One that is not finite spoils the whole block.
  template <typename T>
  PERFLANE_HOST_DEVICE void store_block(std::int64_t block, T const* matrix) const {
    auto const value = [&](int i) {
      return static_cast<float>(matrix[block * four_bit_block + i]);
    };
    float extreme = 0.0F;
    for (int i = 0; i < four_bit_block; ++i) {
      bool const is_nan = __builtin_isnan(value(i)) != 0;
      extreme = is_nan || fabsf(value(i)) > fabsf(extreme) ? value(i) : extreme;
    }
    if (format == weight_format::int4) {
      static_cast<std::uint16_t*>(scales)[block] =
          static_cast<std::uint16_t>(__builtin_bit_cast(std::uint32_t, extreme / -8) >> 16U);
    } else {
      auto const exponent = __builtin_bit_cast(std::uint32_t, extreme) >> 23U & 0xffU;
      static_cast<std::uint8_t*>(scales)[block] = static_cast<std::uint8_t>(
          exponent == 0xff ? exponent : (exponent < 3 ? 3 : exponent) - 2);
    }
    float const scale = block_scale(block);
    auto const code = [&](int i) {
      float const level = scale == 0 ? 0.0F : value(i) / scale;
      return format == weight_format::int4 ? static_cast<int>(fminf(rintf(level), 7.0F)) + 8
                                           : to_e2m1(level).bits;
    };
    for (int i = 0; i < four_bit_block; i += 2) {
      codes[(block * four_bit_block + i) / 2] =
          static_cast<std::uint8_t>(code(i) + 16 * code(i + 1));
    }
  }

  weight_format format;
  std::uint8_t* codes;
  void* scales;
  std::int64_t inputs;
};

}  // namespace perflane::ops
