// One step of AdamW with dynamic loss scaling.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

constexpr int floats_at_once = 4;

__global__ void find_overflow(optimizer_progress* progress, float const* gradients,
                              std::size_t packs) {
  bool finite = true;
  for_each_index(packs, [&](std::size_t index) {
    for (float const value : load<floats_at_once>(gradients + index * floats_at_once).values) {
      finite = finite && isfinite(value);
    }
  });
  if (!finite) {
    progress->found_inf = 1;
  }
}

template <typename T>
struct optimizer_vectors {
  float* weights;
  float* gradients;
  float* exp_avg;
  float* exp_avg_sq;
  T* cast_weights;
  std::size_t cast_count;
};

/// Unscales, updates, rounds and zeroes in one pass.
template <typename T>
__global__ void adamw_kernel(optimizer_vectors<T> state, optimizer_progress const* progress,
                             adamw how, std::size_t packs) {
  adamw_update const apply{how, *progress};
  bool const skipped = progress->found_inf != 0;
  for_each_index(packs, [&](std::size_t index) {
    auto const first = index * floats_at_once;
    if (!skipped) {
      auto const gradients = load<floats_at_once>(state.gradients + first);
      auto weights = load<floats_at_once>(state.weights + first);
      auto exp_avg = load<floats_at_once>(state.exp_avg + first);
      auto exp_avg_sq = load<floats_at_once>(state.exp_avg_sq + first);
#pragma unroll
      for (int i = 0; i < floats_at_once; ++i) {
        apply(weights.values[i], exp_avg.values[i], exp_avg_sq.values[i], gradients[i]);
      }
      store(state.weights + first, weights.values);
      store(state.exp_avg + first, exp_avg.values);
      store(state.exp_avg_sq + first, exp_avg_sq.values);
      if (first < state.cast_count) {
        store(state.cast_weights + first, weights.values);
      }
    }
    float const zeros[floats_at_once] = {};
    store(state.gradients + first, zeros);
  });
}

__global__ void advance_progress(optimizer_progress* progress, adamw how) {
  progress->advance(how);
}

}  // namespace

void adamw_step(optimizer_state const& state, adamw const& how, cudaStream_t stream) {
  auto* const progress = state.progress.data<optimizer_progress>();
  auto const packs = state.weights.size() / floats_at_once;
  auto const blocks = blocks_for(packs, max_looping_blocks);
  for_any_type(state.cast_weights.type, [&](auto zero) {
    using T = decltype(zero);
    optimizer_vectors<T> const vectors{
        state.weights.data<float>(),  state.gradients.data<float>(),
        state.exp_avg.data<float>(),  state.exp_avg_sq.data<float>(),
        state.cast_weights.data<T>(), static_cast<std::size_t>(state.cast_weights.size())};
    if (how.scales_loss) {
      find_overflow<<<blocks, default_block_size, 0, stream>>>(progress, vectors.gradients, packs);
    }
    adamw_kernel<<<blocks, default_block_size, 0, stream>>>(vectors, progress, how, packs);
    advance_progress<<<1, 1, 0, stream>>>(progress, how);
  });
}

}  // namespace perflane::ops::kernels
