// Transposes a square matrix in place, or mirrors its lower triangle.

#include <perflane/cuda/kernel.cuh>

#include "workloads/linalg/kernels.hpp"

namespace perflane::bench::linalg {
namespace {

/// A block takes a row, and calls `visit(above, below)` for its elements right of the diagonal.
template <typename Visit>
__global__ void visit_mirror_pairs(float* matrix, std::size_t size, Visit visit) {
  std::size_t const row = blockIdx.x;
  for (auto column = row + 1 + threadIdx.x; column < size; column += blockDim.x) {
    visit(matrix[row * size + column], matrix[column * size + row]);
  }
}

struct copy_up {
  __device__ void operator()(float& above, float& below) const { above = below; }
};

struct swap_pair {
  __device__ void operator()(float& above, float& below) const {
    float const kept = above;
    above = below;
    below = kept;
  }
};

}  // namespace

void make_symmetric(std::span<float> matrix, std::size_t size, cudaStream_t stream) {
  visit_mirror_pairs<<<size, default_block_size, 0, stream>>>(matrix.data(), size, copy_up{});
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

void transpose_in_place(std::span<float> matrix, std::size_t size, cudaStream_t stream) {
  visit_mirror_pairs<<<size, default_block_size, 0, stream>>>(matrix.data(), size, swap_pair{});
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

}  // namespace perflane::bench::linalg
