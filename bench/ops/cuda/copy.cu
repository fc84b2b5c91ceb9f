// Copies and seeded fills of tensors with any strides.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

/// Elements by their index in row-major order. Axes that continue one another are joined, since
/// each costs a division. A kernel must take it as a __grid_constant__, or else every thread copies
/// it to local memory, which moves far more bytes than the elements do.
template <typename T>
struct strided {
  explicit strided(tensor const& x) : data{x.data<T>()} {
    for (int axis = x.shape.rank() - 1; axis >= 0; --axis) {
      if (rank > 0 && x.strides[axis] == extents[rank - 1] * steps[rank - 1]) {
        extents[rank - 1] *= x.shape[axis];
      } else {
        extents[rank] = x.shape[axis];
        steps[rank++] = x.strides[axis];
      }
    }
  }

  __device__ T& operator[](std::int64_t index) const {
    std::int64_t offset = 0;
#pragma unroll
    for (int axis = 0; axis < max_rank; ++axis) {
      if (axis + 1 == rank) {
        return data[offset + index * steps[axis]];
      }
      offset += index % extents[axis] * steps[axis];
      index /= extents[axis];
    }
    return *data;
  }

  T* data;
  int rank = 0;
  std::int64_t extents[max_rank] = {};  // innermost first
  std::int64_t steps[max_rank] = {};
};

template <typename To, typename From>
__global__ void copy_elements(__grid_constant__ strided<To> const out,
                              __grid_constant__ strided<From const> const x, std::size_t count) {
  for_each_index(count, [&](std::size_t i) { out[i] = static_cast<To>(static_cast<float>(x[i])); });
}

__global__ void copy_words(uint4* out, uint4 const* x, std::size_t count) {
  for_each_index(count, [&](std::size_t i) { out[i] = x[i]; });
}

template <typename Pack>
__global__ void copy_packs(__grid_constant__ strided<Pack> const out,
                           __grid_constant__ strided<Pack const> const x, std::size_t count) {
  for_each_index(count, [&](std::size_t i) { out[i] = x[i]; });
}

/// The same rows, with their width and strides counted in packs.
tensor in_packs(tensor x) {
  int const last = x.shape.rank() - 1;
  x.shape[last] /= pack_size;
  for (int axis = 0; axis < last; ++axis) {
    x.strides[axis] /= pack_size;
  }
  return x;
}

bool has_rows_of_packs(tensor const& x) {
  return x.strides[x.shape.rank() - 1] == 1 && is_packable(x);
}

template <typename T>
__global__ void fill_seeded_kernel(__grid_constant__ strided<T> const out, seeded_fill values,
                                   std::size_t count) {
  for_each_index(count, [&](std::size_t i) { out[i] = static_cast<T>(values(i)); });
}

}  // namespace

void copy(tensor const& out, tensor const& x, cudaStream_t stream) {
  for_any_type(out.type, [&](auto zero) {
    // In a graph, a kernel follows a kernel sooner than a memcpy node does.
    if (out.type == x.type && out.is_dense() && x.is_dense() &&
        (out.address | x.address | x.bytes()) % sizeof(uint4) == 0) {
      auto const words = x.bytes() / sizeof(uint4);
      copy_words<<<blocks_for(words), default_block_size, 0, stream>>>(out.data<uint4>(),
                                                                       x.data<uint4>(), words);
      return;
    }
    if (out.type == x.type && has_rows_of_packs(out) && has_rows_of_packs(x)) {
      using packed = pack<decltype(zero), pack_size>;
      auto const packs = x.size() / pack_size;
      copy_packs<<<blocks_for(packs), default_block_size, 0, stream>>>(
          strided<packed>{in_packs(out)}, strided<packed const>{in_packs(x)}, packs);
      return;
    }
    auto const from = [&](auto source) {
      copy_elements<<<blocks_for(x.size()), default_block_size, 0, stream>>>(
          strided<decltype(zero)>{out}, strided<decltype(source) const>{x}, x.size());
    };
    for_any_type(x.type, from);
  });
}

void fill_seeded(tensor const& out, seeded_fill values, cudaStream_t stream) {
  for_any_type(out.type, [&](auto zero) {
    fill_seeded_kernel<<<blocks_for(out.size()), default_block_size, 0, stream>>>(
        strided<decltype(zero)>{out}, values, out.size());
  });
}

}  // namespace perflane::ops::kernels
