// Embedding look-up, and its backward pass, a scatter-add without atomics.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

template <typename T>
__global__ void gather_kernel(T* out, T const* table, std::int32_t const* ids, std::size_t width,
                              std::size_t count) {
  for_each_index(count, [&](std::size_t i) { out[i] = table[ids[i / width] * width + i % width]; });
}

/// A block for each row. That of an id's first row adds all the id's rows, and the others leave.
template <typename T, int Size>
__global__ void scatter_add_kernel(float* table, T const* x, std::int32_t const* ids, int rows,
                                   int width) {
  int const own_row = blockIdx.x;
  auto const id = ids[own_row];
  float earlier = 0.0F;
  for (int row = threadIdx.x; row < own_row; row += blockDim.x) {
    earlier += ids[row] == id ? 1.0F : 0.0F;
  }
  if (block_reduce(earlier, plus{}) > 0) {
    return;
  }
  for_each_column<Size>(width, [&](int column) {
    float* const to = table + std::int64_t{id} * width + column;
    auto sums = load<Size>(to);
    for (int row = own_row; row < rows; ++row) {
      if (ids[row] == id) {
        auto const terms = load<Size>(x + std::int64_t{row} * width + column);
#pragma unroll
        for (int i = 0; i < Size; ++i) {
          sums.values[i] += terms[i];
        }
      }
    }
    store(to, sums.values);
  });
}

}  // namespace

void gather(tensor const& out, tensor const& table, tensor const& ids, cudaStream_t stream) {
  for_any_type(out.type, [&](auto zero) {
    using T = decltype(zero);
    gather_kernel<<<blocks_for(out.size()), default_block_size, 0, stream>>>(
        out.data<T>(), table.data<T>(), ids.data<std::int32_t>(), out.width(), out.size());
  });
}

void scatter_add(tensor const& table, tensor const& x, tensor const& ids, cudaStream_t stream) {
  auto const rows = static_cast<int>(ids.size());
  for_packs(x.type, {table, x}, [&]<typename T, int Size>(pack<T, Size>) {
    scatter_add_kernel<T, Size><<<rows, default_block_size, 0, stream>>>(
        table.data<float>(), x.data<T>(), ids.data<std::int32_t>(), rows,
        static_cast<int>(x.width()));
  });
}

}  // namespace perflane::ops::kernels
