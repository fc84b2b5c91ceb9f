#pragma once

// One warp's product on the tensor cores, and the operands that it takes.

#include <cstdint>

#include "ops/cuda/elements.cuh"

namespace perflane::ops::kernels {

/// Four consecutive BF16 values of a row, two to a register.
struct bf16_quad {
  std::uint32_t low, high;
};

/// A lane's g and t, as mma_m16n8k16 names them.
__device__ inline int lane_group() { return static_cast<int>(threadIdx.x % 32 / 4); }
__device__ inline int lane_in_group() { return static_cast<int>(threadIdx.x % 4); }

/// sums[16, 8] += a[16, 16] b[8, 16]^T. Lane 4g + t gives the t-th quad of a's rows g and g + 8 and
/// of b's row g. It holds sums[g, 2t] and [g, 2t + 1], then the same of row g + 8.
///
/// The instruction takes a lane's two registers for columns that lie 8 apart. As it does so for a
/// and b alike, the sum is the same, and both can come straight from wide loads.
__device__ inline void mma_m16n8k16(float (&sums)[4], bf16_quad upper, bf16_quad lower,
                                    bf16_quad b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(upper.low), "r"(lower.low), "r"(upper.high), "r"(lower.high), "r"(b.low), "r"(b.high));
#else
  __trap();  // Work in BF16 skips on these GPUs.
#endif
}

__device__ inline std::uint32_t bits_of(__nv_bfloat162 pair) {
  std::uint32_t bits = 0;
  memcpy(&bits, &pair, sizeof(bits));
  return bits;
}

__device__ inline __nv_bfloat162 as_bf16_pair(std::uint32_t bits) {
  __nv_bfloat162 pair;
  memcpy(static_cast<void*>(&pair), &bits, sizeof(bits));
  return pair;
}

__device__ inline bf16_quad quad_from_floats(float const (&values)[4]) {
  return {bits_of(__floats2bfloat162_rn(values[0], values[1])),
          bits_of(__floats2bfloat162_rn(values[2], values[3]))};
}

__device__ inline std::uint32_t word_of(uint4 bits, int i) {
  std::uint32_t const words[] = {bits.x, bits.y, bits.z, bits.w};
  return words[i];
}

/// 16 bytes of a row of BF16.
struct row_piece {
  static constexpr int size = 8;

  /// Loads the piece at row[first] if `present`; else gives zeros, without touching memory.
  __device__ static row_piece load_if(bool present, bf16 const* row, int first) {
    return {present ? *reinterpret_cast<uint4 const*>(row + first) : uint4{}};
  }

  __device__ std::uint32_t word(int i) const { return word_of(bits, i); }
  __device__ bf16_quad quad(int i) const { return {word(2 * i), word(2 * i + 1)}; }

  uint4 bits;
};

/// One column of four rows.
__device__ inline bf16_quad quad_across(row_piece const (&rows)[4], int column) {
  auto const pair = [&](int first) {
    return __byte_perm(rows[first].word(column / 2), rows[first + 1].word(column / 2),
                       column % 2 == 0 ? 0x5410U : 0x7632U);
  };
  return {pair(0), pair(2)};
}

}  // namespace perflane::ops::kernels
