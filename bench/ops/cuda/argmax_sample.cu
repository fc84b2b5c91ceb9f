// Greedy sampling: the next token of each row is the index of its greatest logit.

#include <cub/block/block_reduce.cuh>

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

constexpr int argmax_threads = 1024;

struct candidate {
  float logit;
  int token;
};

struct better_candidate {
  __device__ candidate operator()(candidate left, candidate right) const {
    bool const left_wins =
        left.logit > right.logit || (left.logit == right.logit && left.token < right.token);
    return left_wins ? left : right;
  }
};

struct token_outputs {
  std::int32_t* tokens;
  std::int32_t* output_ids;
  std::int32_t const* slots;
  std::int32_t* positions;
  std::int64_t capacity;
};

/// A block for each row. A logit that is not finite counts as +inf, so that it wins and is seen.
template <typename T, int Size>
__global__ void __launch_bounds__(argmax_threads)
    argmax_sample_kernel(token_outputs out, T const* logits, int vocab_size) {
  T const* const row = logits + std::int64_t{blockIdx.x} * vocab_size;
  candidate best{-INFINITY, 0};
#pragma unroll 4
  for (int first = threadIdx.x * Size; first < vocab_size; first += argmax_threads * Size) {
    auto const scores = load<Size>(row + first);
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      best = better_candidate{}(best, {isfinite(scores[i]) ? scores[i] : INFINITY, first + i});
    }
  }
  using reduction = cub::BlockReduce<candidate, argmax_threads>;
  __shared__ typename reduction::TempStorage storage;
  best = reduction{storage}.Reduce(best, better_candidate{});
  if (threadIdx.x == 0) {
    auto const position = ++out.positions[blockIdx.x];
    out.tokens[blockIdx.x] = best.token;
    out.output_ids[out.slots[blockIdx.x] * out.capacity + position] =
        isfinite(best.logit) ? best.token : no_token;
  }
}

}  // namespace

void argmax_sample(tensor const& tokens, tensor const& output_ids, token_places const& places,
                   tensor const& logits, cudaStream_t stream) {
  token_outputs const out{tokens.data<std::int32_t>(), output_ids.data<std::int32_t>(),
                          places.slots.data<std::int32_t>(), places.positions.data<std::int32_t>(),
                          output_ids.width()};
  for_type(logits.type, [&](auto zero) {
    using T = decltype(zero);
    auto* const kernel =
        is_packable(logits) ? argmax_sample_kernel<T, pack_size> : argmax_sample_kernel<T, 1>;
    kernel<<<static_cast<unsigned>(tokens.size()), argmax_threads, 0, stream>>>(
        out, logits.data<T>(), static_cast<int>(logits.width()));
  });
}

}  // namespace perflane::ops::kernels
