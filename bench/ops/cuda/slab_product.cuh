#pragma once

// Weights in registers times rows in shared memory. Hopper runs this as `wgmma`, a product by four
// warps that goes on in the background; other GPUs run it warp by warp, on the same layouts.

#include "ops/cuda/tensor_core.cuh"

// `wgmma` needs code for sm_90a, and slabs that came by a bulk copy, which an older toolkit's
// cuda::memcpy_async may not make.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && CUDART_VERSION >= 12060
#define PERFLANE_WGMMA
#endif

namespace perflane::ops::kernels {

/// 64 inputs of 64 rows, in the tensor cores' 8 x 8 matrices. Lane t of a group meets the t-th word
/// of each chunk.
struct slab {
  static constexpr int rows = 64;
  static constexpr int inputs = 64;

  __device__ uint4& chunk(int row, int number) { return chunks[row / 8][number][row % 8]; }

  uint4 chunks[rows / 8][inputs / 8][8];
};

/// A warp's sums for 16 outputs and the rows of `Slabs` slabs. Every warp of an aligned four must
/// call each method.
template <int Slabs>
class slab_product {
 public:
  /// Adds the product of 16 inputs: chunks 2 * `quad` and the next of `x`, and the weights as
  /// mma_m16n8k16 takes them. When this returns, only the last call may still be reading its slabs.
  __device__ void add(bf16_quad upper, bf16_quad lower, slab const* x, int quad) {
#ifdef PERFLANE_WGMMA
    asm volatile("" : "+r"(upper.low), "+r"(lower.low), "+r"(upper.high), "+r"(lower.high));
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int s = 0; s < Slabs; ++s) {
      wgmma_m64n64k16(
          sums_[s], upper, lower,
          descriptor_of(x) + (s * sizeof(slab) + 2 * quad * sizeof(x->chunks[0][0])) / 16);
    }
    asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 1;" ::: "memory");
#else
#pragma unroll
    for (int i = 0; i < Slabs * tiles; ++i) {
      auto const* const words =
          reinterpret_cast<std::uint32_t const*>(x[i / tiles].chunks[i % tiles][2 * quad]) +
          threadIdx.x % 32;
      mma_m16n8k16(sums_[i / tiles][i % tiles], upper, lower, {words[0], words[32]});
    }
#endif
  }

  /// Waits for the last product. This must come before `visit_sums`, and before the end of a loop's
  /// body.
  __device__ void finish() {
#ifdef PERFLANE_WGMMA
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
    for (int i = 0; i < Slabs * tiles * 4; ++i) {  // The compiler must not read a sum any earlier.
      asm volatile("" : "+f"(sums_[i / (4 * tiles)][i / 4 % tiles][i % 4]));
    }
#endif
  }

  /// Calls `visit(row, sums)` for this lane's rows of one slab, with their outputs g and g + 8.
  template <typename Visit>
  __device__ void visit_sums(int slab_index, Visit visit) const {
#pragma unroll
    for (int i = 0; i < 2 * tiles; ++i) {
      auto const& tile = sums_[slab_index][i / 2];
      visit(i / 2 * 8 + 2 * lane_in_group() + i % 2, float2{tile[i % 2], tile[2 + i % 2]});
    }
  }

 private:
  static constexpr int tiles = slab::rows / 8;

#ifdef PERFLANE_WGMMA
  /// Describes an operand that is not swizzled: its address, and the distance to the next 8 x 8
  /// matrix along the inputs and along the rows, all in units of 16 bytes.
  __device__ static std::uint64_t descriptor_of(slab const* first) {
    constexpr std::uint64_t along_inputs = 8;
    constexpr std::uint64_t along_rows = slab::inputs;
    return (__cvta_generic_to_shared(first) & 0x3ffffU) / 16 | along_inputs << 16U |
           along_rows << 32U;
  }

  __device__ static void wgmma_m64n64k16(float (&d)[tiles][4], bf16_quad upper, bf16_quad lower,
                                         std::uint64_t descriptor) {
#define PERFLANE_TILE(i) "+f"(d[i][0]), "+f"(d[i][1]), "+f"(d[i][2]), "+f"(d[i][3])
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
        "%19, "
        "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, {%32, %33, %34, %35}, %36, "
        "1, 1, 1, 0;"
        : PERFLANE_TILE(0), PERFLANE_TILE(1), PERFLANE_TILE(2), PERFLANE_TILE(3), PERFLANE_TILE(4),
          PERFLANE_TILE(5), PERFLANE_TILE(6), PERFLANE_TILE(7)
        : "r"(upper.low), "r"(lower.low), "r"(upper.high), "r"(lower.high), "l"(descriptor));
#undef PERFLANE_TILE
  }
#endif

  float sums_[Slabs][tiles][4] = {};
};

}  // namespace perflane::ops::kernels
