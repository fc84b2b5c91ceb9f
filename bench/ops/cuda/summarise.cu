// The value_summary of an output, which would take the host a good part of a second for a video.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

__device__ void add_from_warp(std::uint64_t& total, unsigned long long own) {
  own = warp_reduce<32>(own, [](auto left, auto right) { return left + right; });
  if (threadIdx.x % 32 == 0) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&total), own);
  }
}

template <typename T>
__global__ void summarise_kernel(value_summary* total, T const* x, std::size_t count) {
  value_summary own;
  for_each_index(count, [&](std::size_t i) {
    own.add(i, static_cast<float>(x[i]), i == 0 ? NAN : static_cast<float>(x[i - 1]));
  });
  add_from_warp(total->not_finite, own.not_finite);
  add_from_warp(total->changes, own.changes);
  add_from_warp(total->hash, own.hash);
}

}  // namespace

void summarise(value_summary* total, tensor const& x, cudaStream_t stream) {
  PERFLANE_CUDA_CHECK(cudaMemsetAsync(total, 0, sizeof(value_summary), stream));
  for_any_type(x.type, [&](auto zero) {
    summarise_kernel<<<blocks_for(x.size(), max_looping_blocks), default_block_size, 0, stream>>>(
        total, x.data<decltype(zero)>(), x.size());
  });
}

}  // namespace perflane::ops::kernels
