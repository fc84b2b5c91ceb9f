#pragma once

// A linear layer whose outputs are computed in pairs: the two that a gate combines, or else two
// neighbours. One thread gets both sums of a pair, so a gate needs no pass of its own.

#include "ops/cuda/weight_piece.cuh"

namespace perflane::ops::kernels {

/// A dense linear layer, or those of all experts, as kernels take it.
template <typename T>
struct paired_layer {
  paired_layer(linear_weights const& weights, epilogue how, bool adds_to_output = false)
      : matrix{weights},
        bias{weights.bias.data<T>()},
        outputs{static_cast<int>(weights.matrix.shape[weights.matrix.shape.rank() - 2])},
        pairs{(outputs + 1) / 2},
        then{how},
        accumulates{adds_to_output} {}

  /// The matrix's row for side 0 or 1 of a pair. Past the end it is the last row.
  __device__ int row_of(int pair, int side) const {
    return min(then.gate == gating::glu ? pair + side * pairs : 2 * pair + side, outputs - 1);
  }
  __device__ std::int64_t first_row_of(int expert) const { return std::int64_t{expert} * outputs; }

  stored_rows matrix;
  T const* bias;
  int outputs, pairs;
  epilogue then;
  bool accumulates;
};

/// Whether the tensor cores can take the product of `x` and these weights in whole pieces.
inline bool suits_tensor_cores(tensor const& x, linear_weights const& weights) {
  return x.type == dtype::bf16 && is_packable(x) && weights.matrix.is_dense() &&
         weights.matrix.address % 16 == 0 && weights.matrix.rows()[0].bytes() % 16 == 0;
}

/// Turns a pair's sums into outputs. `Format` says whether the sums still lack INT8's scale.
template <typename T, weight_format Format>
class output_pair {
 public:
  __device__ output_pair(paired_layer<T> const& layer, int expert, int pair) : pair_{pair} {
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      auto const row = layer.first_row_of(expert) + layer.row_of(pair, side);
      scale_[side] = Format == weight_format::int8 ? layer.matrix.row_scale(row) : 1.0F;
      bias_[side] = layer.bias == nullptr ? T{} : layer.bias[row];
    }
  }

  /// Writes the pair's part of `out`, which is one row of the output.
  __device__ void finish(paired_layer<T> const& layer, T* out, float2 sums) const {
    if (pair_ >= layer.pairs) {
      return;
    }
    auto const [after, gate] = layer.then;
    int const column = gate == gating::none ? 2 * pair_ : pair_;
    bool const has_second = gate == gating::none && column + 1 < layer.outputs;
    float2 before{};
    if (layer.accumulates) {
      before = {static_cast<float>(out[column]),
                has_second ? static_cast<float>(out[column + 1]) : 0.0F};
    }
    float first = sums.x * scale_[0] + static_cast<float>(bias_[0]);
    float second = sums.y * scale_[1] + static_cast<float>(bias_[1]);
    if (gate == gating::clamped_swiglu) {
      first = clamped_swiglu_of(first, second);
    } else if (gate == gating::glu) {
      first = activate_any(first, after) * second;
    } else if (after != activation::none) {
      first = activate_any(first, after);
      second = activate_any(second, after);
    }
    out[column] = static_cast<T>(before.x + first);
    if (has_second) {
      out[column + 1] = static_cast<T>(before.y + second);
    }
  }

 private:
  int pair_;
  float scale_[2];
  T bias_[2];
};

/// A lane's pieces of the two rows of a pair, which the tensor cores take as rows g and g + 8.
/// `Lanes` neighbouring lanes read one pair together.
template <weight_format Format, int Lanes = 4>
class pair_reader {
 public:
  using piece = weight_piece<Format>;
  /// The inputs that the lanes load at once.
  static constexpr int stretch = Lanes * piece::size;

  pair_reader() = default;
  __device__ pair_reader(paired_layer<bf16> const& layer, int expert, int pair)
      : rows_{{layer.matrix, layer.first_row_of(expert) + layer.row_of(pair, 0),
               threadIdx.x % Lanes},
              {layer.matrix, layer.first_row_of(expert) + layer.row_of(pair, 1),
               threadIdx.x % Lanes}},
        left_{pair < layer.pairs ? static_cast<int>(layer.matrix.inputs) / piece::size -
                                       static_cast<int>(threadIdx.x % Lanes)
                                 : 0} {}

  /// Loads the pieces of the stretch with this number, or zeros past the end of the rows or the
  /// pairs.
  __device__ void load(piece (&both)[2], int number) const {
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      both[side] = rows_[side].load_if(Lanes * number < left_, Lanes * number);
    }
  }

  /// Has the L2 cache fetch up to 2 KB of both rows, from this lane's first pieces on. Over a whole
  /// GPU that is about 8 MB; four times as much was slower on an H200.
  __device__ void prefetch() const {
    constexpr int pieces = 2048 / sizeof(uint4);
    if (left_ > 0) {
      rows_[0].prefetch(min(pieces, left_));
      rows_[1].prefetch(min(pieces, left_));
    }
  }

 private:
  typename piece::source rows_[2];
  int left_;  // pieces, from this lane's first to the end of a row
};

}  // namespace perflane::ops::kernels
