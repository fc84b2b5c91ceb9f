#include "ops/cuda/early_launch.cuh"
#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

struct weighted_terms {
  float weights[max_combined];
  float const* values[max_combined];  // null past the last
};

__global__ void combine_terms(float* out, weighted_terms terms, std::size_t count) {
  for_each_index(count, [&](std::size_t i) {
    float sum = 0.0F;
#pragma unroll
    for (std::size_t term = 0; term < max_combined; ++term) {
      sum += terms.values[term] == nullptr ? 0.0F : terms.weights[term] * terms.values[term][i];
    }
    out[i] = sum;
  });
}

/// `count` is of packs.
template <typename T, int Size>
__global__ void activate_packs(T* x, activation kind, std::size_t count) {
  for_each_index(count, [&](std::size_t index) {
    auto const before = load<Size>(x + index * Size);
    float values[Size];
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      values[i] = activate_any(before[i], kind);
    }
    store(x + index * Size, values);
  });
}

template <typename T, int Size>
__global__ void gate_packs(T* out, T const* x, activation kind, std::size_t width,
                           std::size_t count) {
  await_earlier_kernels();
  for_each_index(count, [&](std::size_t index) {
    auto const first = index * Size;
    T const* const from = x + first + first / width * width;
    auto const opening = load<Size>(from);
    auto const passing = load<Size>(from + width);
    float values[Size];
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      values[i] = activate_any(opening[i], kind) * passing[i];
    }
    store(out + first, values);
  });
}

struct upsample_shape {
  unsigned height, width;  // of the input
  unsigned channels;       // of the output
  unsigned groups;         // output frames for each input frame
};

/// A thread reads `Size` channels of one place, and writes them to four. The grid's y is the
/// input's row and its z the frame, which keeps the divisions in 32 bits.
template <typename T, int Size>
__global__ void upsample_row(T* out, T const* x, T const* branch, float const* bias,
                             upsample_shape shape) {
  unsigned const wide = shape.groups * shape.channels;
  unsigned const in_row = (blockIdx.x * blockDim.x + threadIdx.x) * Size;
  if (in_row >= shape.width * wide) {
    return;
  }
  unsigned const column = in_row / wide;
  unsigned const channel = in_row % wide;
  auto const from =
      (std::size_t{blockIdx.z} * shape.height + blockIdx.y) * shape.width * wide + in_row;
  auto const own = load<Size>(x + from);
  auto const other = branch == nullptr ? pack<T, Size>{} : load<Size>(branch + from);
  auto const offset = bias == nullptr ? pack<float, Size>{} : load<Size>(bias + channel);
  float values[Size];
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    values[i] = own[i] + other[i] + offset[i];
  }

  std::size_t const frame = blockIdx.z * shape.groups + channel / shape.channels;
  std::size_t const out_row = 2 * shape.width * shape.channels;
  T* const corner = out + (frame * shape.height + blockIdx.y) * 2 * out_row +
                    2 * column * shape.channels + channel % shape.channels;
  store(corner, values);
  store(corner + shape.channels, values);
  store(corner + out_row, values);
  store(corner + out_row + shape.channels, values);
}

}  // namespace

void combine(tensor const& out, std::span<weighted const> terms, cudaStream_t stream) {
  weighted_terms packed{};
  for (std::size_t i = 0; i < terms.size(); ++i) {
    packed.weights[i] = static_cast<float>(terms[i].weight);
    packed.values[i] = terms[i].values.data<float>();
  }
  combine_terms<<<blocks_for(out.size()), default_block_size, 0, stream>>>(out.data<float>(),
                                                                           packed, out.size());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

void activate_in_place(tensor const& x, activation kind, cudaStream_t stream) {
  bool const packable = is_packable(x);
  auto const count = x.size() / (packable ? pack_size : 1);
  for_type(x.type, [&](auto zero) {
    using T = decltype(zero);
    auto* const kernel = packable ? activate_packs<T, pack_size> : activate_packs<T, 1>;
    kernel<<<blocks_for(count), default_block_size, 0, stream>>>(x.data<T>(), kind, count);
  });
}

void gate(tensor const& out, tensor const& x, activation kind, cudaStream_t stream) {
  bool const packable = is_packable(out) && is_packable(x);
  auto const count = out.size() / (packable ? pack_size : 1);
  for_type(out.type, [&](auto zero) {
    using T = decltype(zero);
    auto* const kernel = packable ? gate_packs<T, pack_size> : gate_packs<T, 1>;
    launch_early(kernel, blocks_for(count), default_block_size, stream, out.data<T>(), x.data<T>(),
                 kind, out.width(), count);
  });
}

void upsample(tensor const& out, residual const& in, cudaStream_t stream) {
  auto const extent = [&](int axis) { return static_cast<unsigned>(in.x.shape[axis]); };
  auto const channels = static_cast<unsigned>(out.width());
  upsample_shape const shape{extent(1), extent(2), channels, extent(3) / channels};
  bool const packable =
      is_packable(out) && is_packable(in.x) && is_packable(in.branch) && is_packable(in.bias);
  dim3 const grid(blocks_for(extent(2) * extent(3) / (packable ? pack_size : 1)), extent(1),
                  extent(0));
  for_type(out.type, [&](auto zero) {
    using T = decltype(zero);
    auto* const kernel = packable ? upsample_row<T, pack_size> : upsample_row<T, 1>;
    kernel<<<grid, default_block_size, 0, stream>>>(
        out.data<T>(), in.x.data<T>(), in.branch.data<T>(), in.bias.data<float>(), shape);
  });
}

}  // namespace perflane::ops::kernels
