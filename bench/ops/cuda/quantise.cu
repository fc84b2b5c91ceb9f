// Weights to and from the quantised formats of inference, and the NF4 blocks of QLoRA.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"
#include "ops/cuda/weight_piece.cuh"
#include "ops/nf4.hpp"

namespace perflane::ops::kernels {
namespace {

/// A block for each row.
template <typename T>
__global__ void quantise_int8_kernel(stored_rows out, T const* x) {
  T const* const row = x + blockIdx.x * out.inputs;
  float magnitude = 0.0F;
  for (auto i = threadIdx.x; i < out.inputs; i += blockDim.x) {
    magnitude = fmaxf(magnitude, magnitude_of(static_cast<float>(row[i])));
  }
  magnitude = block_reduce(magnitude, maximum{});
  if (threadIdx.x == 0) {
    out.row_scale(blockIdx.x) = magnitude / 127;
  }
  __syncthreads();
  for (auto i = threadIdx.x; i < out.inputs; i += blockDim.x) {
    out.store_int8(blockIdx.x, i, static_cast<float>(row[i]));
  }
}

template <typename T>
__global__ void quantise_four_bit_kernel(stored_rows out, T const* x, std::size_t blocks) {
  for_each_index(blocks, [&](std::size_t block) { out.store_block(block, x); });
}

/// A block for each row, and a thread for each pack of it.
template <typename T, weight_format Format>
__global__ void dequantise_packs_kernel(T* out, stored_rows weights) {
  for_each_column<pack_size>(static_cast<int>(weights.inputs), [&](int column) {
    auto const first = static_cast<std::uint64_t>(blockIdx.x * weights.inputs + column);
    float values[pack_size];
    if constexpr (is_four_bit(Format)) {
      auto const codes = reinterpret_cast<std::uint32_t const*>(weights.codes)[first / pack_size];
      float const scale = weights.block_scale(first / four_bit_block);
#pragma unroll
      for (int i = 0; i < pack_size / 2; ++i) {
        auto const [low, high] = __bfloat1622float2(levels_of<Format>(codes, i));
        values[i] = scale * low;
        values[i + pack_size / 2] = scale * high;
      }
    } else {
      auto const codes =
          load<pack_size>(reinterpret_cast<std::int8_t const*>(weights.codes) + first);
#pragma unroll
      for (int i = 0; i < pack_size; ++i) {
        values[i] = weights.row_scale(blockIdx.x) * codes[i];
      }
    }
    store(out + first, values);
  });
}

/// For rows that are no whole packs.
template <typename T>
__global__ void dequantise_kernel(T* out, stored_rows weights) {
  for_each_column<1>(static_cast<int>(weights.inputs), [&](int column) {
    out[blockIdx.x * weights.inputs + column] = static_cast<T>(weights.at(blockIdx.x, column));
  });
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

void quantise(linear_weights const& out, tensor const& x, cudaStream_t stream) {
  for_type(x.type, [&](auto zero) {
    auto const* const values = x.data<decltype(zero)>();
    if (is_four_bit(out.format)) {
      auto const blocks = x.size() / four_bit_block;
      quantise_four_bit_kernel<<<blocks_for(blocks), default_block_size, 0, stream>>>(
          stored_rows{out}, values, blocks);
    } else {
      quantise_int8_kernel<<<static_cast<unsigned>(x.shape[0]), default_block_size, 0, stream>>>(
          stored_rows{out}, values);
    }
  });
}

void dequantise(tensor const& out, linear_weights const& weights, cudaStream_t stream) {
  for_type(out.type, [&](auto zero) {
    using T = decltype(zero);
    auto* const of_packs =
        weights.format == weight_format::int8   ? dequantise_packs_kernel<T, weight_format::int8>
        : weights.format == weight_format::int4 ? dequantise_packs_kernel<T, weight_format::int4>
                                                : dequantise_packs_kernel<T, weight_format::mxfp4>;
    auto* const kernel = is_packable(out) ? of_packs : dequantise_kernel<T>;
    kernel<<<static_cast<unsigned>(out.shape[0]), default_block_size, 0, stream>>>(
        out.data<T>(), stored_rows{weights});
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
