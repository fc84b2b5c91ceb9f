// The cross-entropy loss and its gradient with respect to the logits, in one kernel.

#include "ops/cuda/elements.cuh"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops::kernels {
namespace {

struct loss_inputs {
  std::int32_t const* targets;
  std::int32_t const* count;
  float const* loss_scale;
  int vocab_size;
};

/// A block for each row. The probabilities are never stored but as the gradient.
template <typename T, int Size>
__global__ void cross_entropy_kernel(float* losses, T* logits, loss_inputs in) {
  T* const row = logits + std::int64_t{blockIdx.x} * in.vocab_size;
  int const target = in.targets[blockIdx.x];
  if (target == no_target) {
    float const zeros[Size] = {};
    for_each_column<Size>(in.vocab_size, [&](int column) { store(row + column, zeros); });
    if (threadIdx.x == 0) {
      losses[blockIdx.x] = 0.0F;
    }
    return;
  }
  // Read now: the barriers of the sums then keep it from being overwritten first.
  auto const target_logit = static_cast<float>(row[target]);
  auto const over_row = [&](float partial, auto combine, auto term) {
    for_each_column<Size>(in.vocab_size, [&](int column) {
      auto const scores = load<Size>(row + column);
#pragma unroll
      for (int i = 0; i < Size; ++i) {
        partial = combine(partial, term(scores[i]));
      }
    });
    return block_reduce(partial, combine);
  };
  float const row_max = over_row(-INFINITY, maximum{}, [](float score) { return score; });
  float const total = over_row(0.0F, plus{}, [&](float score) { return __expf(score - row_max); });
  float const share = 1.0F / static_cast<float>(*in.count);
  float const weight = *in.loss_scale * share;
  float const per_exponential = weight / total;
  for_each_column<Size>(in.vocab_size, [&](int column) {
    auto const scores = load<Size>(row + column);
    float gradients[Size];
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      gradients[i] =
          per_exponential * __expf(scores[i] - row_max) - (column + i == target ? weight : 0.0F);
    }
    store(row + column, gradients);
  });
  if (threadIdx.x == 0) {
    losses[blockIdx.x] = share * (logf(total) + (row_max - target_logit));
  }
}

}  // namespace

void cross_entropy(tensor const& losses, tensor const& logits, loss_targets const& targets,
                   cudaStream_t stream) {
  loss_inputs const in{targets.tokens.data<std::int32_t>(), targets.count.data<std::int32_t>(),
                       targets.loss_scale.data<float>(), static_cast<int>(logits.width())};
  for_packs(logits.type, {logits}, [&]<typename T, int Size>(pack<T, Size>) {
    cross_entropy_kernel<T, Size>
        <<<static_cast<unsigned>(losses.size()), default_block_size, 0, stream>>>(
            losses.data<float>(), logits.data<T>(), in);
  });
}

}  // namespace perflane::ops::kernels
