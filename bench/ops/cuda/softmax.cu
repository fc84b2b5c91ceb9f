#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

/// A tensor of [heads, queries, keys], in a grid of (queries, heads) blocks.
template <typename T>
struct block_row {
  explicit block_row(tensor const& x)
      : data{x ? x.data<T>() : nullptr},
        head{x.strides[0]},
        query{x.strides[1]},
        key{x.strides[2]} {}

  __device__ T& operator[](int k) const {
    return data[blockIdx.y * head + blockIdx.x * query + k * key];
  }

  T* data;
  std::int64_t head, query, key;
};

/// A block takes a row, and reads it three times, the last two from cache.
template <typename T>
__global__ void softmax_kernel(block_row<T> out, block_row<float const> scores, float scale,
                               block_row<float const> bias, float const* sinks, int keys) {
  auto const score = [&](int k) {
    return scale * scores[k] + (bias.data == nullptr ? 0.0F : bias[k]);
  };
  float const sink = sinks == nullptr ? -INFINITY : sinks[blockIdx.y];
  float row_max = sink;
  for (int k = threadIdx.x; k < keys; k += blockDim.x) {
    row_max = fmaxf(row_max, score(k));
  }
  row_max = block_reduce(row_max, maximum{});
  float total = 0.0F;
  for (int k = threadIdx.x; k < keys; k += blockDim.x) {
    total += __expf(score(k) - row_max);
  }
  float const inverse = 1.0F / (block_reduce(total, plus{}) + __expf(sink - row_max));
  for (int k = threadIdx.x; k < keys; k += blockDim.x) {
    out[k] = static_cast<T>(__expf(score(k) - row_max) * inverse);
  }
}

}  // namespace

void softmax(tensor const& out, tensor const& scores, float scale, tensor const& bias,
             tensor const& sinks, cudaStream_t stream) {
  dim3 const grid(static_cast<unsigned>(out.shape[1]), static_cast<unsigned>(out.shape[0]));
  for_type(out.type, [&](auto zero) {
    softmax_kernel<<<grid, default_block_size, 0, stream>>>(
        block_row<decltype(zero)>{out}, block_row<float const>{scores}, scale,
        block_row<float const>{bias}, sinks.data<float>(), static_cast<int>(out.width()));
  });
}

}  // namespace perflane::ops::kernels
