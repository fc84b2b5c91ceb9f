// Rotary position embeddings (RoPE): forward and backward for training, and fused with the write
// to the KV cache for decoding. The RoPE that is fused with a norm is in norm.cu.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"
#include "ops/cuda/pdl.cuh"

namespace perflane::ops::kernels {
namespace {

struct rope_shape {
  int tokens, num_heads, head_dim, pairs;
};

/// A block for each token. Its queries and keys are the first two thirds of its heads.
template <typename T>
__global__ void rope_kernel(T* qkv, float2 const* cos_sin, rope_shape shape, float sign) {
  T* const token = qkv + std::int64_t{blockIdx.x} * 3 * shape.num_heads * shape.head_dim;
  float2 const* const angles = cos_sin + blockIdx.x % shape.tokens * shape.pairs;
  for_each_column<1>(2 * shape.num_heads * shape.pairs, [&](int index) {
    int const pair = index % shape.pairs;
    T* const first = token + index / shape.pairs * shape.head_dim + pair;
    auto const real = static_cast<float>(first[0]);
    auto const imaginary = static_cast<float>(first[shape.pairs]);
    float const cosine = angles[pair].x;
    float const sine = sign * angles[pair].y;
    first[0] = static_cast<T>(real * cosine - imaginary * sine);
    first[shape.pairs] = static_cast<T>(real * sine + imaginary * cosine);
  });
}

void launch_rope(tensor const& qkv, tensor const& cos_sin, float sign, cudaStream_t stream) {
  auto const extent = [&](int axis) { return static_cast<int>(qkv.shape[axis]); };
  rope_shape const shape{extent(1), extent(3), extent(4), static_cast<int>(cos_sin.shape[1])};
  for_any_type(qkv.type, [&](auto zero) {
    using T = decltype(zero);
    rope_kernel<<<extent(0) * extent(1), default_block_size, 0, stream>>>(
        qkv.data<T>(), cos_sin.data<float2>(), shape, sign);
  });
}

/// The RMS norm of a head, or none if it has no scale.
struct head_norm {
  float const* scale;
  float epsilon;
};

template <typename T>
struct cache_writer {
  T* qkv;
  T* keys;
  T* values;
  std::int32_t const* slots;
  std::int32_t const* positions;
  float2 const* cos_sin;  // cosine and sine
  head_norm q_norm, k_norm;
  int num_heads, num_kv_heads, capacity, head_dim;
  int rope_pairs;
};

/// A warp takes a head, and a lane up to `Pairs` times two channels: a pair that RoPE rotates, or
/// past those, two neighbours. The grid's x is the row.
template <typename T, int Pairs>
__global__ void __launch_bounds__(default_block_size) append_to_cache_kernel(cache_writer<T> job) {
  pdl_wait();
  int const all_heads = job.num_heads + 2 * job.num_kv_heads;
  int const head = (blockIdx.y * blockDim.x + threadIdx.x) / 32;
  if (head >= all_heads) {
    return;
  }
  int const slot = job.slots[blockIdx.x];
  std::int64_t const position = job.positions[blockIdx.x];
  bool const is_query = head < job.num_heads;
  bool const is_value = head >= job.num_heads + job.num_kv_heads;
  auto const norm = is_query ? job.q_norm : (is_value ? head_norm{} : job.k_norm);
  T* const from = job.qkv + (std::int64_t{blockIdx.x} * all_heads + head) * job.head_dim;
  auto const for_each_pair = [&](auto visit) {
#pragma unroll
    for (int i = 0; i < Pairs; ++i) {
      int const pair = 32 * i + threadIdx.x % 32;
      if (pair < job.rope_pairs) {
        visit(i, pair, pair + job.rope_pairs, !is_value);
      } else if (2 * pair < job.head_dim) {
        visit(i, 2 * pair, 2 * pair + 1, false);
      }
    }
  };

  float2 values[Pairs];
  float squares = 0.0F;
  for_each_pair([&](int i, int first, int second, bool /*is_rotated*/) {
    values[i] = {static_cast<float>(from[first]), static_cast<float>(from[second])};
    squares += values[i].x * values[i].x + values[i].y * values[i].y;
    if (norm.scale != nullptr) {
      values[i] = {values[i].x * norm.scale[first], values[i].y * norm.scale[second]};
    }
  });
  if (slot == padding_slot) {
    return;
  }
  float const factor = norm.scale == nullptr
                           ? 1.0F
                           : rsqrtf(warp_reduce<32>(squares, plus{}) / job.head_dim + norm.epsilon);
  T* to = from;
  if (!is_query) {
    auto const kv_head = std::int64_t{slot} * job.num_kv_heads + head - job.num_heads -
                         (is_value ? job.num_kv_heads : 0);
    to = (is_value ? job.values : job.keys) + (kv_head * job.capacity + position) * job.head_dim;
  }
  for_each_pair([&](int i, int first, int second, bool is_rotated) {
    auto const angle =
        is_rotated ? job.cos_sin[position * job.rope_pairs + first] : float2{1.0F, 0.0F};
    to[first] = static_cast<T>(factor * (values[i].x * angle.x - values[i].y * angle.y));
    to[second] = static_cast<T>(factor * (values[i].x * angle.y + values[i].y * angle.x));
  });
}

}  // namespace

void append_to_cache(kv_cache const& cache, tensor const& qkv, token_places const& places,
                     qk_transform const& how, cudaStream_t stream) {
  auto const& cos_sin = how.cos_sin;
  auto const extent = [&](int axis) { return static_cast<int>(cache.keys.shape[axis]); };
  dim3 const grid(static_cast<unsigned>(qkv.shape[0]), blocks_for(32 * qkv.shape[1]));
  for_type(qkv.type, [&](auto zero) {
    using T = decltype(zero);
    cache_writer<T> const job{qkv.data<T>(),
                              cache.keys.data<T>(),
                              cache.values.data<T>(),
                              places.slots.data<std::int32_t>(),
                              places.positions.data<std::int32_t>(),
                              cos_sin.data<float2>(),
                              {how.q_norm.scale.data<float>(), how.q_norm.epsilon},
                              {how.k_norm.scale.data<float>(), how.k_norm.epsilon},
                              static_cast<int>(qkv.shape[1]) - 2 * extent(1),
                              extent(1),
                              extent(2),
                              extent(3),
                              cos_sin ? static_cast<int>(cos_sin.shape[1]) : 0};
    launch_pdl(job.head_dim <= 128 ? append_to_cache_kernel<T, 2>
                                   : append_to_cache_kernel<T, max_cached_head_dim / 64>,
               grid, default_block_size, stream, job);
  });
}

void rope(tensor const& qkv, tensor const& cos_sin, cudaStream_t stream) {
  launch_rope(qkv, cos_sin, 1.0F, stream);
}

void rope_backward(tensor const& qkv_gradient, tensor const& cos_sin, cudaStream_t stream) {
  launch_rope(qkv_gradient, cos_sin, -1.0F, stream);
}

}  // namespace perflane::ops::kernels
