#pragma once

// Launchers of the kernels around cuSOLVER's routines. Each takes row-major matrices of `size`
// square in device memory, and only queues its work.

#include <cstddef>
#include <span>

#include <cuda_runtime_api.h>

namespace perflane::bench::linalg {

inline constexpr unsigned warp_size = 32;

/// Copies the lower triangle over the upper one.
void make_symmetric(std::span<float> matrix, std::size_t size, cudaStream_t stream);

void transpose_in_place(std::span<float> matrix, std::size_t size, cudaStream_t stream);

void widen(std::span<float const> values, double* wide, cudaStream_t stream);

struct wide_factors {
  double const* images;
  double const* vectors;
};

/// Rounds to FP32: lengths[j] = |images[j]|, units[j] = images[j] / lengths[j], and
/// narrow[j] = vectors[j].
void round_factors(wide_factors from, std::span<float> lengths, float* normalised, float* narrow,
                   cudaStream_t stream);

/// distances[j] = |rows[j] - scales[j] targets[j]|
void distances_from_scaled(std::span<float const> rows, std::span<float const> scales,
                           std::span<float const> targets, std::span<float> distances,
                           cudaStream_t stream);

/// distances[j] = |rows[j] - identity[j]|
void distances_from_identity(std::span<float const> rows, std::span<float> distances,
                             cudaStream_t stream);

}  // namespace perflane::bench::linalg
