#pragma once

// What the kernels share: vectorised loads and stores, dispatch by type, activations and
// reductions.

#include <algorithm>
#include <cstdint>

#include <perflane/cuda/kernel.cuh>

#include "ops/operators.hpp"

namespace perflane::ops::kernels {

using bf16 = __nv_bfloat16;

/// The elements in a vectorised access. Eight BF16 values make the widest one there is, 16 bytes.
inline constexpr int pack_size = 8;

/// The most blocks for a kernel whose threads have set-up work and then loop over the elements:
/// several times what a GPU runs at once, and few enough that the set-up is soon repaid.
inline constexpr std::size_t max_looping_blocks = 4096;

__host__ __device__ constexpr int ceil_div(int count, int size) {
  return (count + size - 1) / size;
}

/// `Size` neighbouring elements that are loaded or stored together.
template <typename T, int Size>
struct alignas(sizeof(T) * Size < 16 ? sizeof(T) * Size : 16) pack {
  T values[Size];

  __device__ float operator[](int i) const { return static_cast<float>(values[i]); }
};

template <int Size, typename T>
__device__ pack<T, Size> load(T const* from) {
  return *reinterpret_cast<pack<T, Size> const*>(from);
}

template <int Size, typename T>
__device__ void store(T* to, float const (&values)[Size]) {
  pack<T, Size> rounded;
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    rounded.values[i] = static_cast<T>(values[i]);
  }
  *reinterpret_cast<pack<T, Size>*>(to) = rounded;
}

/// Whether every row of `x` is aligned and sized for packs. An absent tensor counts as packable.
inline bool is_packable(tensor const& x) {
  bool packable = !x || (x.address % 16 == 0 && x.width() % pack_size == 0);
  for (int axis = 0; axis + 1 < x.shape.rank(); ++axis) {
    packable = packable && x.strides[axis] % pack_size == 0;
  }
  return packable;
}

/// Calls `launch` with a value of the C++ type that `type` names, and checks the launch.
template <typename Launch>
void for_type(dtype type, Launch launch) {
  require(type == dtype::fp32 || type == dtype::bf16, "the kernels take only FP32 and BF16");
  type == dtype::fp32 ? launch(float{}) : launch(bf16{});
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

/// As for_type, but it takes FP16 too, for the kernels that training calls.
template <typename Launch>
void for_any_type(dtype type, Launch launch) {
  type == dtype::fp16 ? launch(__half{}) : for_type(type, launch);
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

/// As for_any_type, but the value is a pack, of the size that suits all the operands.
template <typename Launch>
void for_packs(dtype type, std::initializer_list<tensor> operands, Launch launch) {
  bool const packable = std::all_of(operands.begin(), operands.end(), is_packable);
  for_any_type(type, [&](auto zero) {
    using T = decltype(zero);
    packable ? launch(pack<T, pack_size>{}) : launch(pack<T, 1>{});
  });
}

/// Shares a row's packs among the threads of a block. `visit` gets each one's first column.
template <int Size, typename Visit>
__device__ void for_each_column(int width, Visit visit) {
  for (int column = threadIdx.x * Size; column < width; column += blockDim.x * Size) {
    visit(column);
  }
}

/// Applies one of the activations that norms fuse.
__device__ inline float activate(float x, activation kind) {
  switch (kind) {
    case activation::gelu:
      return 0.5F * x * (1.0F + tanhf(0.7978845608F * (x + 0.044715F * x * x * x)));
    case activation::silu:
      return __fdividef(x, 1.0F + __expf(-x));
    case activation::hardtanh:
      return x < -1.0F ? -1.0F : (x > 1.0F ? 1.0F : x);  // Unlike fminf, this lets a NaN be seen.
    default:
      return x;
  }
}

/// Applies any activation. The rarer ones are kept out of the norms, whose registers are full.
__device__ inline float activate_any(float x, activation kind) {
  if (kind == activation::exact_gelu) {
    return 0.5F * x * (1.0F + erff(0.7071067812F * x));
  }
  return kind == activation::relu ? (x < 0.0F ? 0.0F : x) : activate(x, kind);
}

/// Combines `value` over each aligned group of `Lanes` threads. The whole warp must call it.
template <int Lanes, typename Value, typename Combine>
__device__ Value warp_reduce(Value value, Combine combine) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(0xffffffffU, value, distance));
  }
  return value;
}

/// Combines `value` over a block of default_block_size threads, all of which must call it.
template <typename Combine>
__device__ float block_reduce(float value, Combine combine) {
  constexpr int warps = default_block_size / 32;
  __shared__ float of_warp[warps];
  value = warp_reduce<32>(value, combine);
  __syncthreads();  // An earlier call may still be reading.
  if (threadIdx.x % 32 == 0) {
    of_warp[threadIdx.x / 32] = value;
  }
  __syncthreads();
  return warp_reduce<warps>(of_warp[threadIdx.x % warps], combine);
}

struct plus {
  __device__ int operator()(int left, int right) const { return left + right; }
  __device__ float operator()(float left, float right) const { return left + right; }
};

struct maximum {
  __device__ float operator()(float left, float right) const { return fmaxf(left, right); }
  __device__ int operator()(int left, int right) const { return max(left, right); }
};

}  // namespace perflane::ops::kernels
