#pragma once

// Launchers of the memory workloads' kernels. Every span starts at a multiple of 16 bytes, in
// memory that the GPU can reach.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include <cuda_runtime_api.h>

namespace perflane::bench {

/// Queues a copy by the SMs. A limit on its blocks leaves room for another kernel beside it.
void copy_by_kernel(std::span<std::byte> to, std::span<std::byte const> from, cudaStream_t stream,
                    int max_blocks = std::numeric_limits<int>::max());

/// Queues a = b + triad::scale * c.
void launch_triad(std::span<float> a, std::span<float const> b, std::span<float const> c,
                  cudaStream_t stream);

/// Queues the least kernel whose work can still be checked: one thread that adds 1.
void launch_increment(std::uint64_t* counter, cudaStream_t stream);

}  // namespace perflane::bench
