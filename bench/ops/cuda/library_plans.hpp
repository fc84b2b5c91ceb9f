#pragma once

#include <map>
#include <memory>
#include <string>

#include "ops/cublaslt/matmul.hpp"
#include "ops/cudnn/graph.hpp"

namespace perflane::ops {

/// How a library's algorithm is chosen.
enum class tuning {
  timed,       ///< Times the libraries' suggestions, or takes the cached choice.
  first_plan,  ///< Takes the library's first suggestion, for work whose speed does not matter.
};

/// A view of a matrix as a batch of one. A batch stays as it is.
[[nodiscard]] tensor as_batch(tensor const& matrix);

/// The work that cuBLASLt and cuDNN do on one stream. Each problem is planned when first met.
class library_plans {
 public:
  /// The stream, the timer and cuDNN's workspace must outlive this object.
  library_plans(cudaStream_t stream, gpu_timer& timer, std::span<std::byte> workspace, tuning mode);

  /// A matrix product, batched over the first axis: y[b, m, n] = x[b, m, k] w[b, n, k]^T, or with
  /// x[b, k, m] or w[b, k, n] if the options say so. The options' strides are filled in here.
  void gemm(tensor const& y, tensor const& x, tensor const& w, tensor const& bias,
            matmul_options options);

  /// Queues cuDNN's fused attention. Returns false, with nothing queued, where cuDNN has no kernel
  /// for the operands or the GPU.
  [[nodiscard]] bool try_fused_attention(tensor const& out, attention_inputs const& in);

  /// Queues cuDNN's flash attention for the rows of `run`, and likewise returns false where it
  /// cannot.
  [[nodiscard]] bool try_prefill_attention(tensor const& out, cached_attention const& in,
                                           token_run const& run);

  // The two passes of causal attention. Each returns false where cuDNN has no kernel for it.
  [[nodiscard]] bool try_causal_attention(causal_attention const& pass);
  [[nodiscard]] bool try_attention_backward(tensor const& qkv_gradient,
                                            causal_attention const& pass,
                                            tensor const& attended_gradient, summation order);

  void conv3d(tensor const& out, tensor const& x, tensor const& filter);

  /// The plans in use, a line for each.
  [[nodiscard]] std::string text() const;

 private:
  template <typename... Operands>
  bool try_cudnn(std::string const& problem, cudnn_graph::operands data,
                 Operands const&... operands);
  void tune(matmul& plan, matmul_operands operands, tensor const& y, bool accumulates);
  void begin_planning(std::string const& problem) const;

  gpu_timer* timer_;
  tuning mode_;
  plan_cache cache_ = plan_cache::from_environment();
  cublaslt_context cublaslt_;
  cudnn_context cudnn_;
  std::map<std::string, matmul> matmuls_;
  std::map<std::string, std::unique_ptr<cudnn_graph>> graphs_;  // null where cuDNN has no plan
};

}  // namespace perflane::ops
