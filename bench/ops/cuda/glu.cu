// The gated linear unit of SwiGLU and GeGLU: activation(gate_proj) * up_proj.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"
#include "ops/cuda/pdl.cuh"

namespace perflane::ops::kernels {
namespace {

template <typename T, int Size>
__global__ void glu_kernel(T* out, T const* x, activation kind, std::size_t width,
                           std::size_t count) {
  pdl_wait();
  for_each_index(count, [&](std::size_t index) {
    auto const first = index * Size;
    T const* const from = x + first + first / width * width;
    auto const gate_proj = load<Size>(from);
    auto const up_proj = load<Size>(from + width);
    float values[Size];
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      values[i] = activate_any(gate_proj[i], kind) * up_proj[i];
    }
    store(out + first, values);
  });
}

}  // namespace

void glu(tensor const& out, tensor const& x, activation kind, cudaStream_t stream) {
  bool const packable = is_packable(out) && is_packable(x);
  auto const count = out.size() / (packable ? pack_size : 1);
  for_type(out.type, [&](auto zero) {
    using T = decltype(zero);
    auto* const kernel = packable ? glu_kernel<T, pack_size> : glu_kernel<T, 1>;
    launch_pdl(kernel, blocks_for(count), default_block_size, stream, out.data<T>(), x.data<T>(),
               kind, out.width(), count);
  });
}

}  // namespace perflane::ops::kernels
