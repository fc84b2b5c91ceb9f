// The backward pass of a layer norm.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

template <typename T>
struct norm_pass {
  T* input_gradient;
  float2* moments;
  T const* x;
  T const* gradient;
  float const* scale;
  int width;
  float epsilon;
};

/// A block for each row, which it reads three times, twice from cache.
template <typename T, int Size>
__global__ void norm_backward_kernel(norm_pass<T> pass) {
  auto const start = std::int64_t{blockIdx.x} * pass.width;
  auto const mean_of = [&](float partial) { return block_reduce(partial, plus{}) / pass.width; };

  float sum = 0.0F;
  for_each_column<Size>(pass.width, [&](int column) {
    auto const x = load<Size>(pass.x + start + column);
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      sum += x[i];
    }
  });
  float const mean = mean_of(sum);

  // Gives each centred value with its gradient before the norm's scale.
  auto const visit_pack = [&](int column, auto visit) {
    auto const x = load<Size>(pass.x + start + column);
    auto const upstream = load<Size>(pass.gradient + start + column);
    auto const scale = load<Size>(pass.scale + column);
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      visit(i, x[i] - mean, upstream[i] * scale[i]);
    }
  };
  float squares = 0.0F;
  float gradients = 0.0F;
  float products = 0.0F;
  for_each_column<Size>(pass.width, [&](int column) {
    visit_pack(column, [&](int /*i*/, float centred, float scaled) {
      squares += centred * centred;
      gradients += scaled;
      products += scaled * centred;
    });
  });
  float const factor = rsqrtf(mean_of(squares) + pass.epsilon);
  float const along_mean = mean_of(gradients);
  float const along_row = mean_of(products) * factor * factor;

  for_each_column<Size>(pass.width, [&](int column) {
    auto const before = load<Size>(pass.input_gradient + start + column);
    float after[Size];
    visit_pack(column, [&](int i, float centred, float scaled) {
      after[i] = before[i] + factor * (scaled - along_mean - along_row * centred);
    });
    store(pass.input_gradient + start + column, after);
  });
  if (threadIdx.x == 0) {
    pass.moments[blockIdx.x] = float2{mean, factor};
  }
}

}  // namespace

void norm_backward(norm_gradients const& out, tensor const& x, norm const& how,
                   tensor const& gradient, tensor const& moments, cudaStream_t stream) {
  for_packs(x.type, {out.input, x, gradient, how.scale}, [&]<typename T, int Size>(pack<T, Size>) {
    norm_pass<T> const pass{
        out.input.data<T>(),     moments.data<float2>(),      x.data<T>(), gradient.data<T>(),
        how.scale.data<float>(), static_cast<int>(x.width()), how.epsilon};
    norm_backward_kernel<T, Size>
        <<<static_cast<unsigned>(x.shape[0]), default_block_size, 0, stream>>>(pass);
  });
  if (out.scale) {
    sum_normalised_rows(out.scale, gradient, x, moments, stream);
  }
  if (out.shift) {
    sum_rows(out.shift, gradient, stream);
  }
}

}  // namespace perflane::ops::kernels
