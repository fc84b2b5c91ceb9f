// Top-k routing of rows to experts, and the weighted sum of the experts' results.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"
#include "ops/cuda/pdl.cuh"

namespace perflane::ops::kernels {
namespace {

struct routing_job {
  std::int32_t* experts;
  float* probs;
  std::int32_t* counts;
  std::int32_t* members;
  std::int32_t* visits;
  int rows, top_k, num_experts;
};

/// A logit and its expert as one number, which is greater for a greater logit and, among equal
/// ones, for an earlier expert. NaNs are ordered too, so that a row always gets top_k experts.
__device__ std::uint64_t rank_of(float logit, int expert) {
  auto const bits = __float_as_uint(logit + 0.0F);  // -0 equals 0.
  return std::uint64_t{bits >> 31U == 0 ? bits | 0x80000000U : ~bits} << 32U |
         ~static_cast<std::uint32_t>(expert);
}

/// A block for each row, and a thread for each expert, which counts those that rank above its own.
/// A single row's lists of members are written here too, to spare a step of decoding one kernel.
template <typename T>
__global__ void __launch_bounds__(max_experts) top_k_kernel(routing_job job, T const* logits) {
  __shared__ std::uint64_t ranks[max_experts];
  __shared__ float best_first[max_experts];
  pdl_wait();
  int const expert = threadIdx.x;
  float const logit = static_cast<float>(logits[blockIdx.x * job.num_experts + expert]);
  auto const rank = ranks[expert] = rank_of(logit, expert);
  __syncthreads();
  int place = 0;
#pragma unroll 16
  for (int other = 0; other < job.num_experts; ++other) {
    place += ranks[other] > rank ? 1 : 0;
  }
  best_first[place] = logit;
  __syncthreads();

  bool const is_chosen = place < job.top_k;
  if (is_chosen) {
    float total = 0.0F;
    for (int i = 0; i < job.top_k; ++i) {
      total += expf(best_first[i] - best_first[0]);
    }
    job.experts[blockIdx.x * job.top_k + place] = expert;
    job.probs[blockIdx.x * job.top_k + place] = expf(logit - best_first[0]) / total;
  }
  if (job.rows == 1) {
    job.counts[expert] = is_chosen ? 1 : 0;
    if (is_chosen) {
      job.members[expert] = place;
      atomicAdd(job.visits, 1);
    }
  }
}

constexpr int listing_threads = 1024;

/// A block for each expert, which lists its choices in order.
__global__ void __launch_bounds__(listing_threads) list_members_kernel(routing_job job) {
  pdl_wait();
  __shared__ int of_warp[listing_threads / 32];
  int const expert = blockIdx.x;
  int const lane = threadIdx.x % 32;
  int const warp = threadIdx.x / 32;
  int const choices = job.rows * job.top_k;
  int count = 0;
  for (int first = 0; first < choices; first += listing_threads) {
    int const choice = first + threadIdx.x;
    bool const is_member = choice < choices && job.experts[choice] == expert;
    unsigned const found = __ballot_sync(0xffffffffU, is_member);
    if (lane == 0) {
      of_warp[warp] = __popc(found);
    }
    __syncthreads();
    int const earlier = warp_reduce<32>(lane < warp ? of_warp[lane] : 0, plus{});
    if (is_member) {
      job.members[expert * job.rows + count + earlier + __popc(found & ((1U << lane) - 1))] =
          choice;
    }
    count += __syncthreads_count(is_member);
  }
  if (threadIdx.x == 0) {
    job.counts[expert] = count;
    atomicAdd(job.visits, count > 0 ? 1 : 0);
  }
}

/// A thread for each pack of the output. The grid's x is the row.
template <typename T, int Size>
__global__ void mix_experts_kernel(T* out, T const* x, float const* probs, int top_k, int width) {
  pdl_wait();
  int const column = (blockIdx.y * blockDim.x + threadIdx.x) * Size;
  if (column >= width) {
    return;
  }
  T* const mixture = out + std::int64_t{blockIdx.x} * width + column;
  auto const before = load<Size>(mixture);
  float sums[Size] = {};
#pragma unroll 8
  for (int i = 0; i < top_k; ++i) {
    auto const choice = std::int64_t{blockIdx.x} * top_k + i;
    auto const terms = load<Size>(x + choice * width + column);
#pragma unroll
    for (int c = 0; c < Size; ++c) {
      sums[c] += probs[choice] * terms[c];
    }
  }
#pragma unroll
  for (int c = 0; c < Size; ++c) {
    sums[c] += before[c];
  }
  store(mixture, sums);
}

}  // namespace

void route(routing const& out, tensor const& visits, tensor const& logits, cudaStream_t stream) {
  routing_job const job{out.experts.data<std::int32_t>(),      out.probs.data<float>(),
                        out.counts.data<std::int32_t>(),       out.members.data<std::int32_t>(),
                        visits.data<std::int32_t>(),           static_cast<int>(logits.shape[0]),
                        static_cast<int>(out.experts.width()), static_cast<int>(logits.width())};
  for_type(logits.type, [&](auto zero) {
    using T = decltype(zero);
    launch_pdl(top_k_kernel<T>, job.rows, job.num_experts, stream, job, logits.data<T>());
  });
  if (job.rows > 1) {
    launch_pdl(list_members_kernel, job.num_experts, listing_threads, stream, job);
  }
}

void mix_experts(tensor const& out, tensor const& x, tensor const& probs, cudaStream_t stream) {
  bool const packable = is_packable(out) && is_packable(x);
  dim3 const grid(out.shape[0], blocks_for(out.width() / (packable ? pack_size : 1)));
  for_type(out.type, [&](auto zero) {
    using T = decltype(zero);
    launch_pdl(packable ? mix_experts_kernel<T, pack_size> : mix_experts_kernel<T, 1>, grid,
               default_block_size, stream, out.data<T>(), x.data<T const>(), probs.data<float>(),
               probs.width(), out.width());
  });
}

}  // namespace perflane::ops::kernels
