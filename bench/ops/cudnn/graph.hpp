#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include <perflane/cuda/timer.hpp>
#include <perflane/plan_cache.hpp>

#include "ops/training.hpp"

struct cudnnContext;

namespace perflane::ops {

/// The version of the cuDNN that was loaded, such as "9.14.0". Needs no GPU.
[[nodiscard]] std::string cudnn_version();

/// What the cuDNN plans of one stream share. The stream and the workspace must outlive it.
class cudnn_context {
 public:
  cudnn_context(cudaStream_t stream, std::span<std::byte> workspace);

  [[nodiscard]] cudnnContext* handle() const noexcept { return handle_.get(); }
  [[nodiscard]] std::span<std::byte> workspace() const noexcept { return workspace_; }

 private:
  std::shared_ptr<cudnnContext> handle_;
  std::span<std::byte> workspace_;
};

enum class summation {
  fixed_order,  ///< Gives the same bits every time.
  any_order,
};

enum class attention_mask {
  none,
  causal,  ///< The queries are those of the last keys' tokens, and each sees no later key.
};

/// One cuDNN operation at fixed shapes and strides. Its sums have a fixed order, unless it is told
/// otherwise. Operands are the output, then the inputs in the order of the constructor's.
class cudnn_graph {
 public:
  using operands = std::span<void* const>;

  /// Fused attention without a bias. Neighbouring heads may share their keys and values.
  cudnn_graph(cudnn_context const& context, tensor const& out, attention_inputs const& in,
              attention_mask mask = attention_mask::none);
  /// A convolution, as convolution_ops::conv3d defines it.
  cudnn_graph(cudnn_context const& context, tensor const& out, tensor const& x,
              tensor const& filter);
  /// Causal attention, as training_ops::attend defines it. Operands are the output, its logsumexp,
  /// and the queries, keys and values.
  cudnn_graph(cudnn_context const& context, causal_attention const& pass);
  /// The backward pass of causal attention. Operands are the forward pass's five, then the
  /// gradients of the output, the queries, the keys and the values.
  cudnn_graph(cudnn_context const& context, causal_attention const& pass, summation order);
  cudnn_graph(cudnn_graph const&) = delete;
  cudnn_graph& operator=(cudnn_graph const&) = delete;
  ~cudnn_graph();

  /// Adopts cuDNN's first usable plan; false if it has none for this GPU. This or `tune` must come
  /// before any launch.
  [[nodiscard]] bool take_first_plan();
  /// Adopts the cached plan, or else times the plans on `data` and caches the fastest. Returns
  /// false if cuDNN has no plan for this GPU.
  [[nodiscard]] bool tune(std::string const& problem, operands data, gpu_timer& timer,
                          plan_cache const& cache);

  void launch(operands data) const;

  /// Names the cuDNN algorithm in use and its settings.
  [[nodiscard]] std::string plan() const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace perflane::ops
