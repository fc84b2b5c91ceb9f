// Routing rows to experts, mixing their results, and quantising their weights.

#include "ops/cuda/early_launch.cuh"
#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

struct routing_job {
  std::int32_t* experts;
  float* shares;
  std::int32_t* counts;
  std::int32_t* members;
  std::int32_t* visits;
  int rows, picks, expert_count;
};

template <typename T>
__device__ void pick_for_row(routing_job const& job, int row, T const* logits) {
  static_assert(max_experts <= 64, "a bit for each expert");
  auto const logit = [&](int expert) { return static_cast<float>(logits[expert]); };
  float* const shares = job.shares + row * job.picks;
  std::uint64_t taken = 0;
  float highest = 0.0F;
  float total = 0.0F;
  for (int i = 0; i < job.picks; ++i) {
    int best = -1;  // Even among NaNs, an expert that is still free is found.
    for (int expert = 0; expert < job.expert_count; ++expert) {
      if ((taken >> expert & 1U) == 0 && (best < 0 || logit(expert) > logit(best))) {
        best = expert;
      }
    }
    taken |= std::uint64_t{1} << best;
    highest = i == 0 ? logit(best) : highest;
    job.experts[row * job.picks + i] = best;
    total += shares[i] = expf(logit(best) - highest);
  }
  for (int i = 0; i < job.picks; ++i) {
    shares[i] /= total;
  }
}

/// A whole warp lists one expert's choices, 32 at a time.
__device__ void list_members(routing_job const& job, int expert) {
  int const lane = threadIdx.x % 32;
  int const choices = job.rows * job.picks;
  int count = 0;
  for (int first = 0; first < choices; first += 32) {
    bool const is_member = first + lane < choices && job.experts[first + lane] == expert;
    unsigned const found = __ballot_sync(0xffffffffU, is_member);
    if (is_member) {
      job.members[expert * job.rows + count + __popc(found & ((1U << lane) - 1))] = first + lane;
    }
    count += __popc(found);
  }
  if (lane == 0) {
    job.counts[expert] = count;
    atomicAdd(job.visits, count > 0 ? 1 : 0);
  }
}

/// One block, since the lists need every row's choice and a step has few rows.
template <typename T>
__global__ void route_rows(routing_job job, T const* logits) {
  await_earlier_kernels();
  for (int row = threadIdx.x; row < job.rows; row += blockDim.x) {
    pick_for_row(job, row, logits + row * job.expert_count);
  }
  __syncthreads();
  for (int expert = threadIdx.x / 32; expert < job.expert_count; expert += blockDim.x / 32) {
    list_members(job, expert);
  }
}

template <typename T>
__global__ void mix_rows(T* out, T const* x, float const* shares, std::size_t picks,
                         std::size_t width, std::size_t count) {
  await_earlier_kernels();
  for_each_index(count, [&](std::size_t i) {
    auto const first = i / width * picks;
    float sum = 0.0F;
    for (auto choice = first; choice < first + picks; ++choice) {
      sum += shares[choice] * static_cast<float>(x[choice * width + i % width]);
    }
    out[i] = static_cast<T>(sum);
  });
}

/// A block for each row.
template <typename T>
__global__ void quantise_row(std::int8_t* out, float* scales, T const* x, std::int64_t width) {
  auto const first = blockIdx.x * width;
  float magnitude = 0.0F;
  for (auto i = first + threadIdx.x; i < first + width; i += blockDim.x) {
    magnitude = fmaxf(magnitude, fabsf(static_cast<float>(x[i])));
  }
  float const scale = across_block(magnitude, greatest{}) / 127;
  for (auto i = first + threadIdx.x; i < first + width; i += blockDim.x) {
    out[i] = static_cast<std::int8_t>(scale == 0 ? 0.0F : rintf(static_cast<float>(x[i]) / scale));
  }
  if (threadIdx.x == 0) {
    scales[blockIdx.x] = scale;
  }
}

}  // namespace

void route(routing const& out, tensor const& visits, tensor const& logits, cudaStream_t stream) {
  routing_job const job{out.experts.data<std::int32_t>(),      out.shares.data<float>(),
                        out.counts.data<std::int32_t>(),       out.members.data<std::int32_t>(),
                        visits.data<std::int32_t>(),           static_cast<int>(logits.shape[0]),
                        static_cast<int>(out.experts.width()), static_cast<int>(logits.width())};
  for_type(logits.type, [&](auto zero) {
    using T = decltype(zero);
    launch_early(route_rows<T>, 1, default_block_size, stream, job, logits.data<T>());
  });
}

void mix_experts(tensor const& out, tensor const& x, tensor const& shares, cudaStream_t stream) {
  for_type(out.type, [&](auto zero) {
    using T = decltype(zero);
    launch_early(mix_rows<T>, blocks_for(out.size()), default_block_size, stream, out.data<T>(),
                 x.data<T const>(), shares.data<float>(), shares.width(), out.width(), out.size());
  });
}

void quantise_rows(tensor const& out, tensor const& scales, tensor const& x, cudaStream_t stream) {
  for_type(x.type, [&](auto zero) {
    quantise_row<<<static_cast<unsigned>(x.shape[0]), default_block_size, 0, stream>>>(
        out.data<std::int8_t>(), scales.data<float>(), x.data<decltype(zero) const>(), x.width());
  });
}

}  // namespace perflane::ops::kernels
