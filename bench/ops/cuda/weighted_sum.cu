// The weighted sum of a few FP32 tensors, as a diffusion scheduler needs it.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

struct weighted_terms {
  float weights[max_weighted_terms];
  float const* values[max_weighted_terms];  // null past the last
};

__global__ void weighted_sum_kernel(float* out, weighted_terms terms, std::size_t count) {
  for_each_index(count, [&](std::size_t i) {
    float sum = 0.0F;
#pragma unroll
    for (std::size_t term = 0; term < max_weighted_terms; ++term) {
      sum += terms.values[term] == nullptr ? 0.0F : terms.weights[term] * terms.values[term][i];
    }
    out[i] = sum;
  });
}

}  // namespace

void weighted_sum(tensor const& out, std::span<weighted const> terms, cudaStream_t stream) {
  weighted_terms packed{};
  for (std::size_t i = 0; i < terms.size(); ++i) {
    packed.weights[i] = static_cast<float>(terms[i].weight);
    packed.values[i] = terms[i].values.data<float>();
  }
  weighted_sum_kernel<<<blocks_for(out.size()), default_block_size, 0, stream>>>(
      out.data<float>(), packed, out.size());
  PERFLANE_CUDA_CHECK(cudaGetLastError());
}

}  // namespace perflane::ops::kernels
