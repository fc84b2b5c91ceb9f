// Nearest-neighbour upsampling of video frames, fused with the residual sum before it.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

struct upsample_shape {
  unsigned height, width;  // of the input
  unsigned channels;       // of the output
  unsigned groups;         // output frames for each input frame
};

/// A thread reads `Size` channels of one place, and writes them to four. The grid's y is the
/// input's row and its z the frame, which keeps the divisions in 32 bits.
template <typename T, int Size>
__global__ void upsample_kernel(T* out, T const* x, T const* branch, float const* bias,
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
    auto* const kernel = packable ? upsample_kernel<T, pack_size> : upsample_kernel<T, 1>;
    kernel<<<grid, default_block_size, 0, stream>>>(
        out.data<T>(), in.x.data<T>(), in.branch.data<T>(), in.bias.data<float>(), shape);
  });
}

}  // namespace perflane::ops::kernels
