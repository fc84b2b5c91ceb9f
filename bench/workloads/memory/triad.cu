// STREAM's triad: four floats at a time, then the few that are left over.

#include <perflane/cuda/kernel.cuh>

#include "workloads/memory/kernels.hpp"
#include "workloads/memory/triad.hpp"

namespace perflane::bench {
namespace {

__global__ void triad_kernel(float* __restrict__ a, float const* __restrict__ b,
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

}  // namespace

void launch_triad(std::span<float> a, std::span<float const> b, std::span<float const> c,
                  cudaStream_t stream) {
  auto const blocks = blocks_for(a.size() / 4);
  triad_kernel<<<blocks, default_block_size, 0, stream>>>(a.data(), b.data(), c.data(), a.size());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

}  // namespace perflane::bench
