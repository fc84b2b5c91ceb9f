// Between FP32 and the FP64 that gram_svd computes in.

#include <perflane/cuda/kernel.cuh>

#include "workloads/linalg/kernels.hpp"

namespace perflane::bench::linalg {
namespace {

__global__ void widen_values(float const* values, double* wide, std::size_t count) {
  for_each_index(count, [&](auto i) { wide[i] = values[i]; });
}

/// A block of one warp takes a row.
__global__ void round_rows(wide_factors from, std::size_t size, float* lengths, float* normalised,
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
    normalised[i] = static_cast<float>(from.images[i] / length);
    narrow[i] = static_cast<float>(from.vectors[i]);
  }
}

}  // namespace

void widen(std::span<float const> values, double* wide, cudaStream_t stream) {
  widen_values<<<blocks_for(values.size()), default_block_size, 0, stream>>>(values.data(), wide,
                                                                             values.size());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

void round_factors(wide_factors from, std::span<float> lengths, float* normalised, float* narrow,
                   cudaStream_t stream) {
  round_rows<<<static_cast<unsigned>(lengths.size()), warp_size, 0, stream>>>(
      from, lengths.size(), lengths.data(), normalised, narrow);
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

}  // namespace perflane::bench::linalg
