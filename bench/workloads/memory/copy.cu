// A copy by the SMs: 16 bytes at a time, then the few that are left over.

#include <perflane/cuda/kernel.cuh>

#include "workloads/memory/kernels.hpp"

namespace perflane::bench {
namespace {

__global__ void copy_kernel(std::byte* __restrict__ to, std::byte const* __restrict__ from,
                            std::size_t size) {
  for_each_index(size / 16, [&](auto i) {
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<uint4 const*>(from)[i];
  });
  for_each_index(size % 16, [&](auto i) { to[size - 1 - i] = from[size - 1 - i]; });
}

}  // namespace

void copy_by_kernel(std::span<std::byte> to, std::span<std::byte const> from, cudaStream_t stream,
                    int max_blocks) {
  auto const blocks = blocks_for(to.size() / 16, max_blocks);
  copy_kernel<<<blocks, default_block_size, 0, stream>>>(to.data(), from.data(), to.size());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

}  // namespace perflane::bench
