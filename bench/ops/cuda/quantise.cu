// Weights to INT8 by rows, and to and from NF4 blocks.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"
#include "ops/nf4.hpp"

namespace perflane::ops::kernels {
namespace {

/// A block for each row.
template <typename T>
__global__ void quantise_rows_kernel(std::int8_t* out, float* scales, T const* x,
                                     std::int64_t width) {
  auto const first = blockIdx.x * width;
  float magnitude = 0.0F;
  for (auto i = first + threadIdx.x; i < first + width; i += blockDim.x) {
    magnitude = fmaxf(magnitude, fabsf(static_cast<float>(x[i])));
  }
  float const scale = block_reduce(magnitude, maximum{}) / 127;
  for (auto i = first + threadIdx.x; i < first + width; i += blockDim.x) {
    out[i] = static_cast<std::int8_t>(scale == 0 ? 0.0F : rintf(static_cast<float>(x[i]) / scale));
  }
  if (threadIdx.x == 0) {
    scales[blockIdx.x] = scale;
  }
}

/// Only loading runs this, so a thread takes a whole block.
template <typename T>
__global__ void quantise_nf4_kernel(nf4_block* blocks, T const* x, std::size_t count) {
  for_each_index(count, [&](std::size_t i) { blocks[i] = nf4_block::of(x + i * nf4_block::size); });
}

/// A thread makes a pack of each word. The levels lie in 16 banks, so no look-up waits for another.
template <typename T>
__global__ void dequantise_nf4_kernel(T* out, nf4_block const* blocks, std::size_t words) {
  __shared__ float levels[nf4_levels];
  if (threadIdx.x < nf4_levels) {
    levels[threadIdx.x] = nf4_level(threadIdx.x);
  }
  __syncthreads();
  for_each_index(words, [&](std::size_t index) {
    auto const& block = blocks[index / nf4_block::words];
    auto const word = block.codes[index % nf4_block::words];
    float values[nf4_block::codes_in_word];
#pragma unroll
    for (int i = 0; i < nf4_block::codes_in_word; ++i) {
      values[i] = block.scale * levels[nf4_block::code_in(word, i)];
    }
    store(out + index * nf4_block::codes_in_word, values);
  });
}

}  // namespace

void quantise_rows(tensor const& out, tensor const& scales, tensor const& x, cudaStream_t stream) {
  for_type(x.type, [&](auto zero) {
    quantise_rows_kernel<<<static_cast<unsigned>(x.shape[0]), default_block_size, 0, stream>>>(
        out.data<std::int8_t>(), scales.data<float>(), x.data<decltype(zero) const>(), x.width());
  });
}

void quantise_nf4(tensor const& blocks, tensor const& x, cudaStream_t stream) {
  for_any_type(x.type, [&](auto zero) {
    quantise_nf4_kernel<<<blocks_for(blocks.shape[0]), default_block_size, 0, stream>>>(
        blocks.data<nf4_block>(), x.data<decltype(zero)>(), blocks.shape[0]);
  });
}

void dequantise_nf4(tensor const& out, tensor const& blocks, cudaStream_t stream) {
  auto const words = blocks.shape[0] * nf4_block::words;
  for_any_type(out.type, [&](auto zero) {
    dequantise_nf4_kernel<<<blocks_for(words, max_looping_blocks), default_block_size, 0, stream>>>(
        out.data<decltype(zero)>(), blocks.data<nf4_block>(), words);
  });
}

}  // namespace perflane::ops::kernels
