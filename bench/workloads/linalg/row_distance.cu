// The Euclidean distance of each row from its expected values, for the output check.

#include <perflane/cuda/kernel.cuh>

#include "workloads/linalg/kernels.hpp"

namespace perflane::bench::linalg {
namespace {

/// A block of one warp takes a row. A NaN anywhere in it makes its distance a NaN.
template <typename Expected>
__global__ void measure_rows(float const* rows, std::size_t size, Expected expected,
                             float* distances) {
  std::size_t const row = blockIdx.x;
  float squares = 0.0F;
  for (std::size_t column = threadIdx.x; column < size; column += warp_size) {
    float const difference = rows[row * size + column] - expected(row, column);
    squares += difference * difference;
  }
  for (auto lanes = warp_size / 2; lanes > 0; lanes /= 2) {
    squares += __shfl_down_sync(~0U, squares, lanes);
  }
  if (threadIdx.x == 0) {
    distances[row] = sqrtf(squares);
  }
}

struct scaled_rows {
  float const* scales;
  float const* targets;
  std::size_t size;

  __device__ float operator()(std::size_t row, std::size_t column) const {
    return scales[row] * targets[row * size + column];
  }
};

struct identity_rows {
  __device__ float operator()(std::size_t row, std::size_t column) const {
    return row == column ? 1.0F : 0.0F;
  }
};

}  // namespace

void distances_from_scaled(std::span<float const> rows, std::span<float const> scales,
                           std::span<float const> targets, std::span<float> distances,
                           cudaStream_t stream) {
  auto const size = distances.size();
  measure_rows<<<size, warp_size, 0, stream>>>(
      rows.data(), size, scaled_rows{scales.data(), targets.data(), size}, distances.data());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

void distances_from_identity(std::span<float const> rows, std::span<float> distances,
                             cudaStream_t stream) {
  auto const size = distances.size();
  measure_rows<<<size, warp_size, 0, stream>>>(rows.data(), size, identity_rows{},
                                               distances.data());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

}  // namespace perflane::bench::linalg
