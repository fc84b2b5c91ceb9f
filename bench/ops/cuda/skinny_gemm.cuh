#pragma once

// A matrix times a few rows, as in decoding a batch. The time goes to reading the matrix, so it
// passes from DRAM to the tensor cores with no stop in shared memory.

#include "ops/cuda/paired_layer.cuh"

namespace perflane::ops::kernels {

inline constexpr int max_skinny_rows = 32;

/// One block's part of a skinny GEMM: some pairs of outputs for up to `Rows` rows. Its warps share
/// the inputs, and their sums are added in a fixed order.
template <weight_format Format, int Rows>
class skinny_gemm {
  using reader = pair_reader<Format>;
  using piece = typename reader::piece;
  static constexpr int tiles = Rows <= 8 ? 1 : 2;  // of the tensor cores, each 8 pairs

 public:
  static constexpr int rows_at_once = Rows;
  static constexpr int pairs = 8 * tiles;
  static constexpr int blocks_per_sm = 2;

  __device__ skinny_gemm(paired_layer<bf16> const& layer, int expert, int part)
      : layer_{layer}, expert_{expert}, first_pair_{part * pairs} {
#pragma unroll
    for (int tile = 0; tile < tiles; ++tile) {
      readers_[tile] = {layer, expert, first_pair_ + 8 * tile + lane_group()};
    }
  }

  /// Has the L2 cache fetch the start of each of the block's rows of the matrix.
  __device__ void prefetch() const {
#pragma unroll
    for (int tile = 0; tile < tiles; ++tile) {
      if (threadIdx.x / 32 == lane_group() && lane_in_group() == 0) {
        readers_[tile].prefetch();
      }
    }
  }

  /// Every thread must call this. `input_of(row)` and `output_of(row)` give the start of a row.
  template <typename InputOf, typename OutputOf>
  __device__ void operator()(int rows, InputOf input_of, OutputOf output_of) {
#pragma unroll
    for (int p = 0; p < products; ++p) {
      x_[p] = 8 * p + lane_group() < rows ? input_of(8 * p + lane_group()) : nullptr;
    }
    for (int first = threadIdx.x / 32 * in_flight; first * reader::stretch < layer_.matrix.inputs;
         first += warps * in_flight) {
      piece weights[in_flight][tiles][2];
#pragma unroll
      for (int i = 0; i < in_flight * tiles; ++i) {
        readers_[i % tiles].load(weights[i / tiles][i % tiles], first + i / tiles);
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        add_stretch(weights[i], (first + i) * reader::stretch + lane_in_group() * piece::size);
      }
    }
    add_up_warps(rows, output_of);
  }

 private:
  static constexpr int warps = default_block_size / 32;
  static constexpr int products = Rows / 8;
  static constexpr int in_flight = 4 / tiles;  // stretches, so 128 bytes for each thread

  __device__ void add_stretch(piece const (&weights)[tiles][2], int column) {
#pragma unroll
    for (int part = 0; part < piece::size / row_piece::size; ++part) {
#pragma unroll
      for (int p = 0; p < products; ++p) {
        auto const input =
            piece::arranged(row_piece::load_if(column < layer_.matrix.inputs && x_[p] != nullptr,
                                               x_[p], column + part * row_piece::size));
#pragma unroll
        for (int i = 0; i < 2 * tiles; ++i) {
          auto const& both = weights[i % tiles];
          int const quad = 2 * part + i / tiles;
          mma_m16n8k16(sums_[p][i % tiles], both[0].quad(quad), both[1].quad(quad),
                       input.quad(i / tiles));
        }
      }
    }
  }

  template <typename OutputOf>
  __device__ void add_up_warps(int rows, OutputOf output_of) const {
    __shared__ float2 of_warp[warps][Rows][pairs + 2];
    int const pair = threadIdx.x % pairs;
    output_pair<bf16, Format> const result{layer_, expert_, first_pair_ + pair};
#pragma unroll
    for (int i = 0; i < products * tiles * 2; ++i) {
      int const p = i / (2 * tiles);
      int const tile = i / 2 % tiles;
      of_warp[threadIdx.x / 32][8 * p + 2 * lane_in_group() + i % 2][8 * tile + lane_group()] = {
          sums_[p][tile][i % 2], sums_[p][tile][2 + i % 2]};
    }
    __syncthreads();
    for (int row = threadIdx.x / pairs; row < rows; row += default_block_size / pairs) {
      float2 sums{};
#pragma unroll
      for (auto const& partial : of_warp) {
        sums = {sums.x + partial[row][pair].x, sums.y + partial[row][pair].y};
      }
      result.finish(layer_, output_of(row), sums);
    }
  }

  paired_layer<bf16> const& layer_;
  int expert_, first_pair_;
  reader readers_[tiles];
  bf16 const* x_[products];  // null for a lane with no row
  float sums_[products][tiles][4] = {};
};

/// Calls `launch` with a null pointer to the smallest skinny_gemm that takes `rows` at once, or
/// else to the largest.
template <weight_format Format, typename Launch>
void for_skinny_gemm(std::int64_t rows, Launch launch) {
  rows <= 8 ? launch(static_cast<skinny_gemm<Format, 8>*>(nullptr))
            : launch(static_cast<skinny_gemm<Format, max_skinny_rows>*>(nullptr));
}

}  // namespace perflane::ops::kernels
