// Sums over rows without atomics, for the gradients of biases and of a norm's scale and shift.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

/// The packs across a strip of columns. Two make one 32-byte sector; wider strips would leave too
/// few blocks to fill the GPU.
constexpr int strip_packs = 2;
constexpr int strip_rows = default_block_size / strip_packs;

/// What a layer norm makes of x before its scale. With a null x, it stands for 1.
template <typename T>
struct normalised_rows {
  T const* x;
  float2 const* moments;  // each row's mean, and 1 / deviation
};

/// sums[c] += the sum over r of gradient[r, c] factors[r, c]. A block takes a strip of columns.
template <typename T, int Size>
__global__ void sum_strip(float* sums, T const* gradient, normalised_rows<T> factors,
                          std::int64_t rows, int width) {
  constexpr int strip_width = strip_packs * Size;
  __shared__ float of_lane[strip_rows][strip_width];
  int const lane = threadIdx.x / strip_packs;
  int const in_strip = threadIdx.x % strip_packs * Size;
  int const first_column = blockIdx.x * strip_width;

  float partial[Size] = {};
  if (first_column + in_strip < width) {
#pragma unroll 4
    for (std::int64_t row = lane; row < rows; row += strip_rows) {
      auto const offset = row * width + first_column + in_strip;
      auto const terms = load<Size>(gradient + offset);
      bool const plain = factors.x == nullptr;
      auto const x = plain ? pack<T, Size>{} : load<Size>(factors.x + offset);
      auto const moments = plain ? float2{} : factors.moments[row];
#pragma unroll
      for (int i = 0; i < Size; ++i) {
        partial[i] += terms[i] * (plain ? 1.0F : (x[i] - moments.x) * moments.y);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    of_lane[lane][in_strip + i] = partial[i];
  }
  __syncthreads();
  if (int const column = threadIdx.x; column < strip_width && first_column + column < width) {
    float total = 0.0F;
    for (auto const& partials : of_lane) {
      total += partials[column];
    }
    sums[first_column + column] += total;
  }
}

}  // namespace

void sum_normalised_rows(tensor const& sums, tensor const& gradient, tensor const& x,
                         tensor const& moments, cudaStream_t stream) {
  auto const width = static_cast<int>(gradient.width());
  for_packs(gradient.type, {gradient, x}, [&]<typename T, int Size>(pack<T, Size>) {
    constexpr int strip_width = strip_packs * Size;
    sum_strip<T, Size><<<(width + strip_width - 1) / strip_width, default_block_size, 0, stream>>>(
        sums.data<float>(), gradient.data<T>(),
        normalised_rows<T>{x.data<T>(), moments.data<float2>()}, gradient.shape[0], width);
  });
}

void sum_rows(tensor const& sums, tensor const& x, cudaStream_t stream) {
  sum_normalised_rows(sums, x, {}, {}, stream);
}

}  // namespace perflane::ops::kernels
