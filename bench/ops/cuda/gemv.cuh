#pragma once

// A matrix times one row. A block keeps the row in shared memory, and each of its warps streams
// pairs of the matrix's rows from start to end, 512 neighbouring bytes at a time.
//
// The tensor cores serve as eight dot products: each group of lanes gives its own part of the row
// as one column, and only the diagonal of the result counts.

#include <perflane/cuda/device.hpp>

#include "ops/cuda/paired_layer.cuh"

namespace perflane::ops::kernels {

/// The widest row that fits in a block's shared memory on every GPU.
inline constexpr int max_gemv_inputs = 23 * 1024;

/// The plain RMS norm of a product's input, or none if it has no scale.
struct input_norm {
  float const* scale = nullptr;
  float epsilon = 0.0F;
};

template <weight_format Format>
class gemv {
  using reader = pair_reader<Format, 32>;
  using piece = typename reader::piece;
  static constexpr int warps = default_block_size / 32;

 public:
  /// With three or four, the registers that are left cost a tenth of the rate or more on an H200.
  static constexpr int blocks_per_sm = 2;

  /// The launch of `kernel` for `products` products with this layer, along the grid's y. It has as
  /// many blocks as run at once: more would each stage the row again, and fewer would be spread
  /// unevenly over the SMs that the kernel before frees first.
  template <typename Kernel>
  static launch_size size_for(Kernel* kernel, paired_layer<bf16> const& layer, int products = 1) {
    auto const shared_bytes = stretches_of(layer) * reader::stretch * sizeof(bf16);
    int in_sm = 0;
    PERFLANE_CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &in_sm, kernel, default_block_size, shared_bytes));
    int const resident = in_sm * device_attribute(cudaDevAttrMultiProcessorCount);
    return {dim3(std::clamp(resident / products, 1, layer.pairs), products), default_block_size,
            shared_bytes};
  }

  /// The blocks share the pairs evenly. Each uses the fewest warps that need no more turns than all
  /// would, so that no last turn is left to a few.
  __device__ gemv(paired_layer<bf16> const& layer, int expert) : layer_{layer}, expert_{expert} {
    int const in_block = ceil_div(layer.pairs, gridDim.x);
    int const busy = ceil_div(in_block, ceil_div(in_block, warps));
    int const warp = threadIdx.x / 32;
    first_pair_ = warp < busy ? warp * gridDim.x + blockIdx.x : layer.pairs;
    pair_stride_ = busy * gridDim.x;
  }

  /// Has the L2 cache fetch the start of each warp's first two rows.
  __device__ void prefetch() const {
    if (threadIdx.x % 32 == 0) {
      reader{layer_, expert_, first_pair_}.prefetch();
    }
  }

  /// Every thread of the grid's x must call this.
  __device__ void operator()(bf16* out, bf16 const* x, input_norm norm = {}) const {
    extern __shared__ row_piece gemv_row[];  // [stretches, parts, lanes]
    reader ahead{layer_, expert_, first_pair_};
    piece weights[in_flight][2];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      ahead.load(weights[i], i);
    }
    float const factor = stage(gemv_row, x, norm);

    int const stretches = stretches_of(layer_);
    for (int pair = first_pair_; pair < layer_.pairs; pair += pair_stride_) {
      output_pair<bf16, Format> const result{layer_, expert_, pair};
      float sums[4] = {};
      for (int first = 0; first < stretches; first += in_flight) {
        // Each register is loaded again as soon as it has been used, at a row's end for the next
        // pair.
        int next = first + in_flight;
        if (next >= stretches) {
          ahead = {layer_, expert_, pair + pair_stride_};
          next = 0;
        }
#pragma unroll
        for (int i = 0; i < in_flight; ++i) {
          if (first + i < stretches) {
            add_stretch(sums, weights[i], gemv_row + (first + i) * parts * 32 + threadIdx.x % 32);
          }
          ahead.load(weights[i], next + i);
        }
      }
      float2 const both{factor * trace(sums[0], sums[1]), factor * trace(sums[2], sums[3])};
      if (threadIdx.x % 32 == 0) {
        result.finish(layer_, out, both);
      }
    }
  }

 private:
  static constexpr int in_flight = 4;  // stretches, so 128 bytes for each thread
  static constexpr int parts = piece::size / row_piece::size;  // of the row, for a piece of weights

  __host__ __device__ static int stretches_of(paired_layer<bf16> const& layer) {
    return ceil_div(static_cast<int>(layer.matrix.inputs), reader::stretch);
  }

  /// Stores the row times the norm's scale, and zeros up to a whole stretch. Returns the norm's
  /// other factor, which is left to the sums.
  __device__ float stage(row_piece* staged, bf16 const* x, input_norm norm) const {
    if (norm.scale == nullptr) {
      stage_parts<4>(
          staged, [&](bool present, int column) { return row_piece::load_if(present, x, column); });
      __syncthreads();
      return 1.0F;
    }
    float squares = 0.0F;
    stage_parts<2>(staged, [&](bool present, int column) {
      auto const loaded = row_piece::load_if(present, x, column);
      auto const scale = present ? load<pack_size>(norm.scale + column) : pack<float, pack_size>{};
      auto const scaled = [&](int word) {
        auto const [low, high] = __bfloat1622float2(as_bf16_pair(loaded.word(word)));
        squares += low * low + high * high;
        return bits_of(__floats2bfloat162_rn(low * scale[2 * word], high * scale[2 * word + 1]));
      };
      return row_piece{{scaled(0), scaled(1), scaled(2), scaled(3)}};
    });
    return rsqrtf(block_reduce(squares, plus{}) / static_cast<int>(layer_.matrix.inputs) +
                  norm.epsilon);
  }

  /// A thread calls `load_part(is_present, column)` for `AtOnce` parts before it stores any.
  template <int AtOnce, typename LoadPart>
  __device__ void stage_parts(row_piece* staged, LoadPart load_part) const {
    unsigned const count = stretches_of(layer_) * parts * 32;
#pragma unroll 1
    for (auto first = threadIdx.x; first < count; first += AtOnce * default_block_size) {
      row_piece loaded[AtOnce];
#pragma unroll
      for (int i = 0; i < AtOnce; ++i) {
        int const column = (first + i * default_block_size) * row_piece::size;
        loaded[i] = load_part(column < static_cast<int>(layer_.matrix.inputs), column);
      }
#pragma unroll
      for (int i = 0; i < AtOnce; ++i) {
        if (auto const part = first + i * default_block_size; part < count) {
          staged[(part / (32 * parts) * parts + part % parts) * 32 + part / parts % 32] =
              piece::arranged(loaded[i]);
        }
      }
    }
  }

  __device__ static void add_stretch(float (&sums)[4], piece const (&both)[2],
                                     row_piece const* staged) {
#pragma unroll
    for (int part = 0; part < parts; ++part) {
      auto const input = staged[32 * part];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        mma_m16n8k16(sums, both[0].quad(2 * part + i), both[1].quad(2 * part + i), input.quad(i));
      }
    }
  }

  /// The sum of the diagonal of an 8 x 8 result, of which a lane holds two neighbours.
  __device__ static float trace(float even, float odd) {
    float const own = lane_group() % 2 == 0 ? even : odd;
    return warp_reduce<32>(lane_in_group() == lane_group() / 2 ? own : 0.0F, plus{});
  }

  paired_layer<bf16> const& layer_;
  int expert_, first_pair_, pair_stride_;
};

}  // namespace perflane::ops::kernels
