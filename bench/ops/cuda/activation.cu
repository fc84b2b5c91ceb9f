// Activations that no other operator fuses, and the backward pass of GELU and ReLU.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

__device__ float activation_derivative(float x, activation kind) {
  if (kind == activation::relu) {
    return x > 0.0F ? 1.0F : 0.0F;
  }
  float const tanh_term = tanhf(0.7978845608F * (x + 0.044715F * x * x * x));
  return 0.5F *
         (1.0F + tanh_term +
          x * (1.0F - tanh_term * tanh_term) * 0.7978845608F * (1.0F + 3 * 0.044715F * x * x));
}

/// Forward, out = kind(x). Backward, out is multiplied by the slope. `count` is of packs.
template <typename T, int Size, bool Backward>
__global__ void activation_kernel(T* out, T const* x, activation kind, std::size_t count) {
  for_each_index(count, [&](std::size_t index) {
    auto const inputs = load<Size>(x + index * Size);
    auto const upstream = Backward ? load<Size>(out + index * Size) : pack<T, Size>{};
    float values[Size];
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      values[i] = Backward ? upstream[i] * activation_derivative(inputs[i], kind)
                           : activate_any(inputs[i], kind);
    }
    store(out + index * Size, values);
  });
}

template <bool Backward>
void launch_activation(tensor const& out, tensor const& x, activation kind, cudaStream_t stream) {
  for_packs(x.type, {out, x}, [&]<typename T, int Size>(pack<T, Size>) {
    auto const count = x.size() / Size;
    activation_kernel<T, Size, Backward><<<blocks_for(count), default_block_size, 0, stream>>>(
        out.data<T>(), x.data<T>(), kind, count);
  });
}

}  // namespace

void activate_forward(tensor const& out, tensor const& x, activation kind, cudaStream_t stream) {
  launch_activation<false>(out, x, kind, stream);
}

void activate_backward(tensor const& gradient, tensor const& x, activation kind,
                       cudaStream_t stream) {
  launch_activation<true>(gradient, x, kind, stream);
}

}  // namespace perflane::ops::kernels
