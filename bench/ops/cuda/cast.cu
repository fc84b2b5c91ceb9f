// Rounds dense FP32 to another floating-point type.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

template <typename T, int Size>
__global__ void cast_kernel(T* out, float const* x, std::size_t packs) {
  for_each_index(packs, [&](std::size_t index) {
    store(out + index * Size, load<Size>(x + index * Size).values);
  });
}

}  // namespace

void cast(tensor const& out, tensor const& x, cudaStream_t stream) {
  for_packs(out.type, {out, x}, [&]<typename T, int Size>(pack<T, Size>) {
    auto const packs = x.size() / Size;
    cast_kernel<T, Size><<<blocks_for(packs), default_block_size, 0, stream>>>(
        out.data<T>(), x.data<float>(), packs);
  });
}

}  // namespace perflane::ops::kernels
