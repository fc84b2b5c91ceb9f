#pragma once

// Hopper's `wgmma`: a product by a warpgroup (four aligned warps) that goes on in the background.
// Every thread of the warpgroup must call each function here.

#include "ops/cuda/tensor_core.cuh"

// `wgmma` needs code for sm_90a, and operands that came by a bulk copy, which an older toolkit's
// library may not make.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && CUDART_VERSION >= 12060
#define PERFLANE_WGMMA

namespace perflane::ops::kernels::wgmma {

/// Must lie between a write to registers and the next product that reads them.
__device__ inline void fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// Makes a group of the products since the last call.
__device__ inline void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all groups but the last `Pending`.
template <int Pending>
__device__ void wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Stops the compiler from moving a use of these registers across a fence or a wait.
__device__ inline void pin(float& sum) { asm volatile("" : "+f"(sum)); }
__device__ inline void pin(bf16_quad& quad) { asm volatile("" : "+r"(quad.low), "+r"(quad.high)); }
template <typename T, int Size>
__device__ void pin(T (&all)[Size]) {
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    pin(all[i]);
  }
}

enum class swizzle : std::uint64_t { none = 0, bytes_128 = 1 };

/// The matrix descriptor of an operand in shared memory, with PTX's leading and stride byte
/// offsets. Adding n to it moves the operand's start by 16 n bytes.
__device__ inline std::uint64_t descriptor(void const* start, std::uint64_t leading_bytes,
                                           std::uint64_t stride_bytes, swizzle mode) {
  auto const address = static_cast<std::uint32_t>(__cvta_generic_to_shared(start)) & 0x3ffffU;
  return address / 16 | leading_bytes / 16 << 16U | stride_bytes / 16 << 32U |
         static_cast<std::uint64_t>(mode) << 62U;
}

#define PERFLANE_TILE(i) "+f"(d[i][0]), "+f"(d[i][1]), "+f"(d[i][2]), "+f"(d[i][3])
#define PERFLANE_EIGHT_TILES(i)                                                       \
  PERFLANE_TILE(i), PERFLANE_TILE(i + 1), PERFLANE_TILE(i + 2), PERFLANE_TILE(i + 3), \
      PERFLANE_TILE(i + 4), PERFLANE_TILE(i + 5), PERFLANE_TILE(i + 6), PERFLANE_TILE(i + 7)
#define PERFLANE_FIRST_32_OPERANDS                                                             \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"

/// d[64, 64] += a[64, 16] b[64, 16]^T. Each warp has 16 rows of a, and of d in tiles of 8 columns,
/// as in mma_m16n8k16.
__device__ inline void m64n64k16(float (&d)[8][4], bf16_quad upper, bf16_quad lower,
                                 std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {" PERFLANE_FIRST_32_OPERANDS
               "}, {%32, %33, %34, %35}, %36, 1, 1, 1, 0;"
               : PERFLANE_EIGHT_TILES(0)
               : "r"(upper.low), "r"(lower.low), "r"(upper.high), "r"(lower.high), "l"(b));
}

/// As m64n64k16, with 128 columns. With `Transposed`, b lies as [16, 128]. Unless it `accumulates`,
/// the product replaces d.
template <bool Transposed>
__device__ void m64n128k16(float (&d)[16][4], bf16_quad upper, bf16_quad lower, std::uint64_t b,
                           bool accumulates) {
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %69, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {" PERFLANE_FIRST_32_OPERANDS
      ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, "
      "%50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
      "{%64, %65, %66, %67}, %68, p, 1, 1, %70;}"
      : PERFLANE_EIGHT_TILES(0), PERFLANE_EIGHT_TILES(8)
      : "r"(upper.low), "r"(lower.low), "r"(upper.high), "r"(lower.high), "l"(b),
        "r"(int{accumulates}), "n"(int{Transposed}));
}

#undef PERFLANE_FIRST_32_OPERANDS
#undef PERFLANE_EIGHT_TILES
#undef PERFLANE_TILE

}  // namespace perflane::ops::kernels::wgmma

#endif
