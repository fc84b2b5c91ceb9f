// Each expert's matrix times the rows that were routed to it. Decoding gives an expert a few rows,
// so the time goes to reading weights, and those of an idle expert are never read.

#include "ops/cuda/expert_job.cuh"
#include "ops/cuda/gemv.cuh"
#include "ops/cuda/kernels.hpp"
#include "ops/cuda/pdl.cuh"
#include "ops/cuda/skinny_gemm.cuh"

namespace perflane::ops::kernels {
namespace {

/// For a single row. The grid's y is its choice.
template <weight_format Format>
__global__ void __launch_bounds__(default_block_size, gemv<Format>::blocks_per_sm)
    expert_gemv_kernel(__grid_constant__ expert_job<bf16> const job) {
  pdl_wait();
  gemv<Format>{job.layer, job.experts[blockIdx.y]}(job.output_of(blockIdx.y),
                                                   job.input_of(blockIdx.y));
}

/// Cuts every expert's choices into groups, and its outputs into `parts`. A block takes one part
/// for one group.
template <typename Product>
__global__ void __launch_bounds__(default_block_size, Product::blocks_per_sm)
    expert_skinny_gemm_kernel(__grid_constant__ expert_job<bf16> const job, int parts) {
  constexpr int size = Product::rows_at_once;
  pdl_wait();
  auto const unit =
      expert_counts{job}.find(blockIdx.x, [&](int count) { return ceil_div(count, size) * parts; });
  if (unit.count == 0) {
    return;
  }
  int const groups = ceil_div(unit.count, size);
  int const first = unit.index % groups * size;
  auto const* const choices = job.members_of(unit.expert) + first;
  Product{job.layer, unit.expert, unit.index / groups}(
      min(size, unit.count - first), [&](int member) { return job.input_of(choices[member]); },
      [&](int member) { return job.output_of(choices[member]); });
}

constexpr int warps_per_block = default_block_size / 32;

/// The fallback for any size and type: a warp for each pair of outputs of each choice.
template <typename T>
__global__ void __launch_bounds__(default_block_size) experts_by_warps(expert_job<T> job) {
  int const choice = blockIdx.x;
  int const pair = blockIdx.y * warps_per_block + threadIdx.x / 32;
  int const expert = job.experts[choice];
  auto const& matrix = job.layer.matrix;
  auto const sum_of = [&](int side) {
    auto const row = job.layer.first_row_of(expert) + job.layer.row_of(pair, side);
    auto const* const plain = reinterpret_cast<T const*>(matrix.codes) + row * matrix.inputs;
    float sum = 0.0F;
    for (int i = threadIdx.x % 32; i < matrix.inputs; i += 32) {
      sum += static_cast<float>(job.input_of(choice)[i]) * (matrix.format == weight_format::plain
                                                                ? static_cast<float>(plain[i])
                                                                : matrix.at(row, i));
    }
    return warp_reduce<32>(sum, plus{});
  };
  float2 const sums{sum_of(0), sum_of(1)};
  if (threadIdx.x % 32 == 0) {
    output_pair<T, weight_format::plain>{job.layer, expert, pair}.finish(
        job.layer, job.output_of(choice), sums);
  }
}

}  // namespace

void expert_linear(tensor const& out, tensor const& x, linear_weights const& weights,
                   routing const& chosen, epilogue then, cudaStream_t stream) {
  if (suits_tensor_cores(x, weights)) {
    expert_job<bf16> const job{out, x, weights, chosen, then};
    for_format(
        weights.format, [&]<weight_format Format>(std::integral_constant<weight_format, Format>) {
          if (job.rows == 1 && x.width() <= max_gemv_inputs) {
            launch_pdl(expert_gemv_kernel<Format>,
                       gemv<Format>::size_for(expert_gemv_kernel<Format>, job.layer, job.choices),
                       stream, job);
            return;
          }
          for_skinny_gemm<Format>(job.rows, [&]<typename Product>(Product*) {
            int const parts = ceil_div(job.layer.pairs, Product::pairs);
            launch_pdl(expert_skinny_gemm_kernel<Product>,
                       job.most_groups(Product::rows_at_once) * parts, default_block_size, stream,
                       job, parts);
          });
        });
    return;
  }
  for_type(out.type, [&](auto zero) {
    expert_job<decltype(zero)> const job{out, x, weights, chosen, then};
    dim3 const grid(job.choices, ceil_div(job.layer.pairs, warps_per_block));
    experts_by_warps<<<grid, default_block_size, 0, stream>>>(job);
  });
}

}  // namespace perflane::ops::kernels
