#include "workloads/memory/kernels.hpp"

#include <perflane/cuda/kernel.cuh>

#include "workloads/memory/triad.hpp"

namespace perflane::bench {
namespace {

// Both streaming kernels move 16 bytes at a time, then the few that are left over.

__global__ void copy_bytes(std::byte* __restrict__ to, std::byte const* __restrict__ from,
                           std::size_t size) {
  for_each_index(size / 16, [&](auto i) {
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<uint4 const*>(from)[i];
  });
  for_each_index(size % 16, [&](auto i) { to[size - 1 - i] = from[size - 1 - i]; });
}

__global__ void scale_and_add(float* __restrict__ a, float const* __restrict__ b,
                              float const* __restrict__ c, std::size_t size) {
  constexpr float scale = triad::scale;
  for_each_index(size / 4, [&](auto i) {
    auto const b4 = reinterpret_cast<float4 const*>(b)[i];
    auto const c4 = reinterpret_cast<float4 const*>(c)[i];
    reinterpret_cast<float4*>(a)[i] = {b4.x + scale * c4.x, b4.y + scale * c4.y,
                                       b4.z + scale * c4.z, b4.w + scale * c4.w};
  });
  for_each_index(size % 4, [&](auto i) {
    auto const at = size - 1 - i;
    a[at] = b[at] + scale * c[at];
  });
}

__global__ void increment(std::uint64_t* counter) { ++*counter; }

}  // namespace

void copy_by_kernel(std::span<std::byte> to, std::span<std::byte const> from, cudaStream_t stream,
                    int max_blocks) {
  auto const blocks = blocks_for(to.size() / 16, max_blocks);
  copy_bytes<<<blocks, default_block_size, 0, stream>>>(to.data(), from.data(), to.size());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

void launch_triad(std::span<float> a, std::span<float const> b, std::span<float const> c,
                  cudaStream_t stream) {
  auto const blocks = blocks_for(a.size() / 4);
  scale_and_add<<<blocks, default_block_size, 0, stream>>>(a.data(), b.data(), c.data(), a.size());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

void launch_increment(std::uint64_t* counter, cudaStream_t stream) {
  increment<<<1, 1, 0, stream>>>(counter);
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

}  // namespace perflane::bench
