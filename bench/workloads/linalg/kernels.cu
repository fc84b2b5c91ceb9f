#include "workloads/linalg/kernels.hpp"

#include <perflane/cuda/kernel.cuh>

namespace perflane::bench::linalg {
namespace {

constexpr unsigned warp_size = 32;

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

struct exchange {
  __device__ void operator()(float& above, float& below) const {
    float const kept = above;
    above = below;
    below = kept;
  }
};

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

__global__ void widen_values(float const* values, double* wide, std::size_t count) {
  for_each_index(count, [&](auto i) { wide[i] = values[i]; });
}

/// A block of one warp takes a row.
__global__ void round_rows(wide_factors from, std::size_t size, float* lengths, float* units,
                           float* narrow) {
  std::size_t const row = blockIdx.x;
  auto const first = row * size + threadIdx.x;
  auto const end = (row + 1) * size;
  double squares = 0.0;
  for (auto i = first; i < end; i += warp_size) {
    squares += from.images[i] * from.images[i];
  }
  for (auto lanes = warp_size / 2; lanes > 0; lanes /= 2) {
    squares += __shfl_xor_sync(~0U, squares, static_cast<int>(lanes));
  }
  auto const length = sqrt(squares);
  if (threadIdx.x == 0) {
    lengths[row] = static_cast<float>(length);
  }
  for (auto i = first; i < end; i += warp_size) {
    units[i] = static_cast<float>(from.images[i] / length);
    narrow[i] = static_cast<float>(from.vectors[i]);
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

void make_symmetric(std::span<float> matrix, std::size_t size, cudaStream_t stream) {
  visit_mirror_pairs<<<size, default_block_size, 0, stream>>>(matrix.data(), size, copy_up{});
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

void transpose_in_place(std::span<float> matrix, std::size_t size, cudaStream_t stream) {
  visit_mirror_pairs<<<size, default_block_size, 0, stream>>>(matrix.data(), size, exchange{});
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

void widen(std::span<float const> values, double* wide, cudaStream_t stream) {
  widen_values<<<blocks_for(values.size()), default_block_size, 0, stream>>>(values.data(), wide,
                                                                             values.size());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

void round_factors(wide_factors from, std::span<float> lengths, float* units, float* narrow,
                   cudaStream_t stream) {
  round_rows<<<static_cast<unsigned>(lengths.size()), warp_size, 0, stream>>>(
      from, lengths.size(), lengths.data(), units, narrow);
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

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
