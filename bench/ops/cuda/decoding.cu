// Writing to the KV cache, and choosing the next token.

#include <cub/block/block_reduce.cuh>

#include "ops/cuda/early_launch.cuh"
#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

template <typename T>
struct cache_writer {
  T* qkv;
  T* keys;
  T* values;
  std::int32_t const* slots;
  std::int32_t const* positions;
  float2 const* rotations;  // cosine and sine
  int heads, kv_heads, capacity, width;
  int turning_pairs;
};

/// A thread takes two channels: a pair that turns, or past those, two neighbours. The grid's x is
/// the row.
template <typename T>
__global__ void turn_and_store(cache_writer<T> job) {
  await_earlier_kernels();
  int const all_heads = job.heads + 2 * job.kv_heads;
  int const index = blockIdx.y * blockDim.x + threadIdx.x;
  int const head = index / (job.width / 2);
  int const pair = index % (job.width / 2);
  int const slot = job.slots[blockIdx.x];
  if (head >= all_heads || slot == padding_slot) {
    return;
  }
  std::int64_t const position = job.positions[blockIdx.x];
  bool const is_value = head >= job.heads + job.kv_heads;
  bool const turns = pair < job.turning_pairs;
  int const first = turns ? pair : 2 * pair;
  int const second = first + (turns ? job.turning_pairs : 1);

  T* const from = job.qkv + (std::int64_t{blockIdx.x} * all_heads + head) * job.width;
  T* to = from;
  if (head >= job.heads) {
    auto const kv_head = std::int64_t{slot} * job.kv_heads + (head - job.heads) % job.kv_heads;
    to = (is_value ? job.values : job.keys) + (kv_head * job.capacity + position) * job.width;
  }
  auto const turn =
      turns && !is_value ? job.rotations[position * job.turning_pairs + pair] : float2{1.0F, 0.0F};
  auto const real = static_cast<float>(from[first]);
  auto const imaginary = static_cast<float>(from[second]);
  to[first] = static_cast<T>(real * turn.x - imaginary * turn.y);
  to[second] = static_cast<T>(real * turn.y + imaginary * turn.x);
}

constexpr int choosing_threads = 1024;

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
  std::int32_t* transcript;
  std::int32_t const* slots;
  std::int32_t* positions;
  std::int64_t capacity;
};

/// A block for each row. A logit that is not finite counts as +inf, so that it wins and is seen.
template <typename T, int Size>
__global__ void __launch_bounds__(choosing_threads)
    choose_greatest(token_outputs out, T const* logits, int vocabulary) {
  T const* const row = logits + std::int64_t{blockIdx.x} * vocabulary;
  candidate best{-INFINITY, 0};
#pragma unroll 4
  for (int first = threadIdx.x * Size; first < vocabulary; first += choosing_threads * Size) {
    auto const scores = load<Size>(row + first);
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      best = better_candidate{}(best, {isfinite(scores[i]) ? scores[i] : INFINITY, first + i});
    }
  }
  using reduction = cub::BlockReduce<candidate, choosing_threads>;
  __shared__ typename reduction::TempStorage storage;
  best = reduction{storage}.Reduce(best, better_candidate{});
  if (threadIdx.x == 0) {
    auto const position = ++out.positions[blockIdx.x];
    out.tokens[blockIdx.x] = best.token;
    out.transcript[out.slots[blockIdx.x] * out.capacity + position] =
        isfinite(best.logit) ? best.token : no_token;
  }
}

}  // namespace

void append_to_cache(kv_cache const& cache, tensor const& qkv, token_places const& places,
                     tensor const& rotations, cudaStream_t stream) {
  auto const extent = [&](int axis) { return static_cast<int>(cache.keys.shape[axis]); };
  dim3 const grid(static_cast<unsigned>(qkv.shape[0]), blocks_for(qkv[0].size() / 2));
  for_type(qkv.type, [&](auto zero) {
    using T = decltype(zero);
    cache_writer<T> const job{qkv.data<T>(),
                              cache.keys.data<T>(),
                              cache.values.data<T>(),
                              places.slots.data<std::int32_t>(),
                              places.positions.data<std::int32_t>(),
                              rotations.data<float2>(),
                              static_cast<int>(qkv.shape[1]) - 2 * extent(1),
                              extent(1),
                              extent(2),
                              extent(3),
                              rotations ? static_cast<int>(rotations.shape[1]) : 0};
    launch_early(turn_and_store<T>, grid, default_block_size, stream, job);
  });
}

void choose_tokens(tensor const& tokens, tensor const& transcript, token_places const& places,
                   tensor const& logits, cudaStream_t stream) {
  token_outputs const out{tokens.data<std::int32_t>(), transcript.data<std::int32_t>(),
                          places.slots.data<std::int32_t>(), places.positions.data<std::int32_t>(),
                          transcript.width()};
  for_type(logits.type, [&](auto zero) {
    using T = decltype(zero);
    auto* const kernel =
        is_packable(logits) ? choose_greatest<T, pack_size> : choose_greatest<T, 1>;
    kernel<<<static_cast<unsigned>(tokens.size()), choosing_threads, 0, stream>>>(
        out, logits.data<T>(), static_cast<int>(logits.width()));
  });
}

}  // namespace perflane::ops::kernels
