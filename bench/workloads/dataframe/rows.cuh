#pragma once

// Loops and reductions over rows, and the few CUB algorithms that all operations share.

#include <cub/block/block_reduce.cuh>

#include <perflane/cuda/kernel.cuh>

#include "workloads/dataframe/table.hpp"

namespace perflane::bench::dataframe {

/// The 64-bit integer that CUDA's atomics take.
using word = unsigned long long;

inline constexpr word sign_bit = word{1} << 63U;

/// Words that order as the values do. For doubles it is IEEE's total order: -0 before 0, and NaNs
/// at the two ends by their signs.
__host__ __device__ inline word in_order(std::int64_t value) {
  return static_cast<word>(value) ^ sign_bit;
}
__device__ inline word in_order(double value) {
  auto const bits = static_cast<word>(__double_as_longlong(value));
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}
__device__ inline double double_from_order(word bits) {
  return __longlong_as_double(
      static_cast<long long>((bits & sign_bit) != 0 ? bits ^ sign_bit : ~bits));
}

/// MurmurHash3's finaliser: each bit of the result depends on every bit of the input.
__device__ inline word mixed(word bits) {
  bits = (bits ^ (bits >> 33U)) * 0xff51afd7ed558ccdU;
  bits = (bits ^ (bits >> 33U)) * 0xc4ceb9fe1a85ec53U;
  return bits ^ (bits >> 33U);
}

template <typename Body>
__global__ void visit_rows(std::size_t count, Body body) {
  for_each_index(count, body);
}

/// Queues `body(i)` for each i below `count`.
template <typename Body>
void for_each_row(context const& gpu, std::size_t count, Body body) {
  visit_rows<<<blocks_for(count), default_block_size, 0, gpu.stream()>>>(count, body);
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

template <typename Total, typename Term>
__global__ void add_rows(std::size_t count, Term term, Total* block_totals) {
  using block_reduce = cub::BlockReduce<Total, default_block_size>;
  __shared__ typename block_reduce::TempStorage scratch;
  Total total{};
#pragma unroll 4
  for (auto i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += std::size_t{gridDim.x} * blockDim.x) {
    total = total + term(i);
  }
  total = block_reduce{scratch}.Sum(total);
  if (threadIdx.x == 0) {
    block_totals[blockIdx.x] = total;
  }
}

/// `Total{} + term(0) + term(1) + ...`, in any order. Waits for the stream.
template <typename Total, typename Term>
[[nodiscard]] Total sum_over_rows(context const& gpu, std::size_t count, Term term) {
  auto const blocks = blocks_for(count, 2048);
  column<Total> const block_totals{gpu, blocks};
  add_rows<<<blocks, default_block_size, 0, gpu.stream()>>>(count, term, block_totals.data());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
  Total total{};
  for (auto const& part : to_host(gpu, block_totals.values())) {
    total = total + part;
  }
  return total;
}

/// Makes CUB's two calls, `algorithm(scratch, bytes)`: one for the size, and one for the work.
template <typename Algorithm>
void run_with_scratch(context const& gpu, Algorithm algorithm) {
  std::size_t bytes = 0;
  PERFLANE_CUDA_CHECK(algorithm(nullptr, bytes));
  column<std::byte> const scratch{gpu, bytes};
  PERFLANE_CUDA_CHECK(algorithm(scratch.data(), bytes));
}

/// Selected rows: the first `count` entries of `indices`.
struct selection {
  column<row_index> indices;
  std::size_t count;
};

template <typename Predicate>
__global__ void flag_rows(std::size_t count, Predicate keep, bool* flags, unsigned* flagged) {
  using block_reduce = cub::BlockReduce<unsigned, default_block_size>;
  __shared__ typename block_reduce::TempStorage scratch;
  unsigned mine = 0;
  for_each_index(count, [&](std::size_t i) {
    bool const kept = keep(i);
    flags[i] = kept;
    mine += kept ? 1 : 0;
  });
  if (auto const total = block_reduce{scratch}.Sum(mine); threadIdx.x == 0) {
    atomicAdd(flagged, total);
  }
}

/// The indices of the flags that are set, at the start of a column as long as `flags`.
[[nodiscard]] column<row_index> indices_of(context const& gpu, column<bool> const& flags);

/// The indices below `count` that `keep` holds for, ascending.
template <typename Predicate>
[[nodiscard]] selection select_rows(context const& gpu, std::size_t count, Predicate keep) {
  constexpr std::size_t rows_per_thread = 8;
  column<bool> const flags{gpu, count};
  auto const flagged = zeros<unsigned>(gpu, 1);
  flag_rows<<<blocks_for(count / rows_per_thread), default_block_size, 0, gpu.stream()>>>(
      count, keep, flags.data(), flagged.data());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
  gpu.request_count(flagged.data());
  return {indices_of(gpu, flags), gpu.await_count()};
}

/// Turns sizes, and one spare entry after them, into offsets. Waits, and returns the last.
[[nodiscard]] std::size_t sizes_to_offsets(context const& gpu, column<std::int64_t> const& sizes);

}  // namespace perflane::bench::dataframe
