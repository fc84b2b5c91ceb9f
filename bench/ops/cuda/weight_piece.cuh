#pragma once

// 16 bytes of a matrix in any weight_format, widened to BF16 in registers. The GPU's converter is
// too slow to keep up with DRAM, so each format places its bits in a float's instead.

#include <type_traits>

#include "ops/cuda/pdl.cuh"
#include "ops/cuda/tensor_core.cuh"
#include "ops/quantisation.hpp"

namespace perflane::ops::kernels {

/// Converts four INT8 values exactly: a byte, offset by 128, becomes the last bits of 2^23, and the
/// upper half of the difference is its BF16.
__device__ inline bf16_quad quad_from_int8(std::uint32_t bytes) {
  auto const widen = [&](unsigned byte) {
    auto const placed = __byte_perm(bytes ^ 0x80808080U, 0x4b000000U, 0x7440U + byte);
    return __float_as_uint(__uint_as_float(placed) - (0x1p23F + 128));
  };
  return {__byte_perm(widen(0), widen(1), 0x7632U), __byte_perm(widen(2), widen(3), 0x7632U)};
}

/// The levels of codes `i` and `i` + 4 among a word's eight, which lie 16 bits apart.
template <weight_format Format>
__device__ __nv_bfloat162 levels_of(std::uint32_t codes, unsigned i) {
  if constexpr (Format == weight_format::int4) {
    // As the last bits of 128, a code is its level plus 136. The compiler would take two
    // instructions for (codes & mask) | bits.
    std::uint32_t placed = 0;
    asm("lop3.b32 %0, %1, 0x000f000f, 0x43004300, 0xea;" : "=r"(placed) : "r"(codes >> 4 * i));
    return __hsub2(as_bf16_pair(placed), as_bf16_pair(0x43084308U));
  } else {
    // In a BF16's sign and lowest exponents, E2M1 is its level over 2^126, subnormals included. One
    // multiplication shifts a code to both places.
    auto const both = codes >> i / 2 * 8 & 0x000f000fU << i % 2 * 4;
    auto const placed = both * (0x1040U >> i % 2 * 4) & 0x81c081c0U;
    return __hmul2(as_bf16_pair(placed), as_bf16_pair(0x7e807e80U));
  }
}

template <weight_format Format>
struct weight_piece {
  static constexpr int size = is_four_bit(Format)             ? four_bit_block
                              : Format == weight_format::int8 ? 16
                                                              : 8;

  /// The pieces of a matrix's row, from its `first` on.
  class source {
   public:
    source() = default;
    __device__ source(stored_rows const& rows, std::int64_t row, unsigned first) {
      auto const index = row * (static_cast<unsigned>(rows.inputs) / size) + first;
      codes_ = reinterpret_cast<uint4 const*>(rows.codes) + index;
      scales_ = is_four_bit(Format)
                    ? static_cast<std::uint8_t const*>(rows.scales) + index * scale_bytes
                    : nullptr;
    }

    /// Loads a piece if `present`; else gives zeros. A matrix is read once, so it is kept out of
    /// the caches.
    __device__ weight_piece load_if(bool present, int index) const {
      return {present ? __ldcs(codes_ + index) : uint4{},
              present && is_four_bit(Format) ? stored_scale(scales_ + index * scale_bytes) : 0U};
    }

    __device__ void prefetch(int count) const {
      kernels::prefetch(codes_, count * sizeof(uint4));
      if constexpr (is_four_bit(Format)) {
        kernels::prefetch(scales_ - reinterpret_cast<std::uintptr_t>(scales_) % 16,
                          ceil_div(count * scale_bytes, 16) * 16);
      }
    }

   private:
    static constexpr int scale_bytes = Format == weight_format::int4 ? 2 : 1;

    __device__ static std::uint32_t stored_scale(std::uint8_t const* at) {
      return scale_bytes == 2 ? __ldg(reinterpret_cast<std::uint16_t const*>(at)) : __ldg(at);
    }

    uint4 const* codes_;
    std::uint8_t const* scales_;
  };

  /// Puts eight inputs in the order in which `quad` gives their weights: 0, 4, 1, 5, 2, 6, 3, 7 in
  /// a 4-bit format, where that spares an instruction for every two weights.
  __device__ static row_piece arranged(row_piece inputs) {
    auto const pair = [&](int i) {
      return __byte_perm(inputs.word(i / 2), inputs.word(i / 2 + 2),
                         i % 2 == 0 ? 0x5410U : 0x7632U);
    };
    return is_four_bit(Format) ? row_piece{{pair(0), pair(1), pair(2), pair(3)}} : inputs;
  }

  /// A 4-bit quad has its scale, and is rounded. INT8's scale is left to the row's sum.
  __device__ bf16_quad quad(int i) const {
    if constexpr (is_four_bit(Format)) {
      auto const twice =
          as_bf16_pair(scale * (Format == weight_format::int4 ? 0x10001U : 0x10001U << 7U));
      auto const pair = [&](unsigned code) {
        return bits_of(__hmul2(levels_of<Format>(word_of(bits, i / 2), code), twice));
      };
      return {pair(i % 2 * 2), pair(i % 2 * 2 + 1)};
    } else if constexpr (Format == weight_format::int8) {
      return quad_from_int8(word_of(bits, i));
    } else {
      return row_piece{bits}.quad(i);
    }
  }

  uint4 bits;
  std::uint32_t scale;  ///< As it is stored, so that nothing waits for it before its use.
};

/// Calls `launch` with a std::integral_constant of `format`.
template <typename Launch>
void for_format(weight_format format, Launch launch) {
  switch (format) {
    case weight_format::plain:
      return launch(std::integral_constant<weight_format, weight_format::plain>{});
    case weight_format::int8:
      return launch(std::integral_constant<weight_format, weight_format::int8>{});
    case weight_format::int4:
      return launch(std::integral_constant<weight_format, weight_format::int4>{});
    case weight_format::mxfp4:
      return launch(std::integral_constant<weight_format, weight_format::mxfp4>{});
  }
}

}  // namespace perflane::ops::kernels
