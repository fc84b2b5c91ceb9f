#pragma once

// Weights in registers times rows in shared memory. Hopper runs this as `wgmma`, a product by four
// warps that goes on in the background; other GPUs run it warp by warp, on the same layouts.

#include "ops/cuda/wgmma.cuh"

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
    wgmma::pin(upper);
    wgmma::pin(lower);
    wgmma::fence();
    constexpr auto matrix_bytes = sizeof(x->chunks[0][0]);
    auto const first =
        wgmma::descriptor(x, matrix_bytes, sizeof(x->chunks[0]), wgmma::swizzle::none);
#pragma unroll
    for (int s = 0; s < Slabs; ++s) {
      wgmma::m64n64k16(sums_[s], upper, lower,
                       first + (s * sizeof(slab) + 2 * quad * matrix_bytes) / 16);
    }
    wgmma::commit();
    wgmma::wait<1>();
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
    wgmma::wait<0>();
    wgmma::pin(sums_);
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

  float sums_[Slabs][tiles][4] = {};
};

}  // namespace perflane::ops::kernels
