// Each expert's matrix times the rows that were routed to it. Decoding gives an expert a few rows,
// so the time goes to reading weights, and those of an idle expert are never read.

#include "ops/cuda/kernels.hpp"
#include "ops/cuda/pdl.cuh"
#include "ops/cuda/skinny_gemm.cuh"

namespace perflane::ops::kernels {
namespace {

template <typename T, typename Weight>
struct expert_job {
  T* out;
  T const* x;
  Weight const* matrices;
  float const* scales;
  std::int32_t const* experts;
  std::int32_t const* counts;
  std::int32_t const* members;
  int num_experts, rows;
  int choices_per_input;
  int outputs, inputs;

  __device__ T const* input_of(int choice) const {
    return x + std::int64_t{choice / choices_per_input} * inputs;
  }
  __device__ Weight const* weights_of(int expert, int output) const {
    return matrices + (std::int64_t{expert} * outputs + output) * inputs;
  }
  __device__ void finish(int choice, int expert, int output, float sum) const {
    float const scale = scales == nullptr ? 1.0F : scales[expert * outputs + output];
    out[std::int64_t{choice} * outputs + output] = static_cast<T>(sum * scale);
  }
};

constexpr int warps_per_block = default_block_size / 32;

/// One block's share: some outputs, for some of one expert's choices.
struct block_share {
  int expert = 0;
  int first_output = 0;
  int size = 0;  // 0 past the last share
  std::int32_t const* choices = nullptr;
};

/// Cuts every expert's choices into groups, and its outputs into parts. Neighbouring blocks take
/// the groups of one part, so that in a prefill they find its weights in L2.
template <typename Product, typename Job>
__device__ block_share find_share(Job const& job, int block) {
  int const parts = job.outputs / Product::outputs;
  for (int expert = 0; expert < job.num_experts; ++expert) {
    int const count = job.counts[expert];
    int const groups = (count + Product::max_rows - 1) / Product::max_rows;
    if (block < groups * parts) {
      int const first = block % groups * Product::max_rows;
      return {expert, block / groups * Product::outputs, min(Product::max_rows, count - first),
              job.members + expert * job.rows + first};
    }
    block -= groups * parts;
  }
  return {};
}

template <typename Weight, int Products>
__global__ void __launch_bounds__(default_block_size, 2)
    experts_on_tensor_cores(expert_job<bf16, Weight> job) {
  using product = skinny_gemm<Weight, Products>;
  pdl_wait();
  auto const share = find_share<product>(job, blockIdx.x);
  if (share.size == 0) {
    return;
  }
  product{}(
      share.size, job.inputs,
      [&](int output) { return job.weights_of(share.expert, share.first_output + output); },
      [&](int member) { return job.input_of(share.choices[member]); },
      [&](int member, int output, float sum) {
        job.finish(share.choices[member], share.expert, share.first_output + output, sum);
      });
}

/// The fallback for any size and type: a warp for each output of each choice.
template <typename T, typename Weight>
__global__ void experts_by_warps(expert_job<T, Weight> job) {
  int const choice = blockIdx.x;
  int const output = blockIdx.y * warps_per_block + threadIdx.x / 32;
  if (output >= job.outputs) {
    return;
  }
  int const expert = job.experts[choice];
  float sum = 0.0F;
  for (int i = threadIdx.x % 32; i < job.inputs; i += 32) {
    sum += static_cast<float>(job.input_of(choice)[i]) *
           static_cast<float>(job.weights_of(expert, output)[i]);
  }
  sum = warp_reduce<32>(sum, plus{});
  if (threadIdx.x % 32 == 0) {
    job.finish(choice, expert, output, sum);
  }
}

template <int Products, typename Weight>
void launch_on_tensor_cores(expert_job<bf16, Weight> const& job, int choices, cudaStream_t stream) {
  using product = skinny_gemm<Weight, Products>;
  // The most groups that any routing can make: each expert in use may end with one of a single row.
  int const in_use = std::min(job.num_experts, choices);
  int const groups = in_use + (choices - in_use) / product::max_rows;
  launch_pdl(experts_on_tensor_cores<Weight, Products>, groups * (job.outputs / product::outputs),
             default_block_size, stream, job);
}

template <typename T, typename Weight>
void launch_expert_linear(tensor const& out, tensor const& x, expert_weights const& weights,
                          routing const& chosen, cudaStream_t stream) {
  expert_job<T, Weight> const job{out.data<T>(),
                                  x.data<T>(),
                                  weights.matrices.data<Weight>(),
                                  weights.scales.data<float>(),
                                  chosen.experts.data<std::int32_t>(),
                                  chosen.counts.data<std::int32_t>(),
                                  chosen.members.data<std::int32_t>(),
                                  static_cast<int>(chosen.counts.size()),
                                  static_cast<int>(out.shape[0]),
                                  static_cast<int>(out.shape[1] / x.shape[1]),
                                  static_cast<int>(out.width()),
                                  static_cast<int>(x.width())};
  auto const choices = static_cast<int>(chosen.experts.size());
  if constexpr (std::is_same_v<T, bf16>) {
    using narrow = skinny_gemm<Weight, 1>;
    if (job.outputs % narrow::outputs == 0 && job.inputs % narrow::stretch == 0 &&
        (x.address | weights.matrices.address) % 16 == 0) {
      job.rows <= narrow::max_rows ? launch_on_tensor_cores<1>(job, choices, stream)
                                   : launch_on_tensor_cores<4>(job, choices, stream);
      return;
    }
  }
  dim3 const grid(choices, (job.outputs + warps_per_block - 1) / warps_per_block);
  experts_by_warps<<<grid, default_block_size, 0, stream>>>(job);
}

}  // namespace

void expert_linear(tensor const& out, tensor const& x, expert_weights const& weights,
                   routing const& chosen, cudaStream_t stream) {
  for_type(out.type, [&](auto zero) {
    using T = decltype(zero);
    weights.scales ? launch_expert_linear<T, std::int8_t>(out, x, weights, chosen, stream)
                   : launch_expert_linear<T, T>(out, x, weights, chosen, stream);
  });
}

}  // namespace perflane::ops::kernels
