// The smallest kernel whose work can be checked, for timing a launch.

#include <perflane/cuda/kernel.cuh>

#include "workloads/memory/kernels.hpp"

namespace perflane::bench {
namespace {

__global__ void increment(std::uint64_t* counter) { ++*counter; }

}  // namespace

void launch_increment(std::uint64_t* counter, cudaStream_t stream) {
  increment<<<1, 1, 0, stream>>>(counter);
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

}  // namespace perflane::bench
