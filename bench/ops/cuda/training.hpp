#pragma once

#include <span>

#include "ops/cuda/library_plans.hpp"
#include "ops/training.hpp"

namespace perflane::ops {

/// The CUDA back end's operators of training. Attention is cuDNN's alone, and so needs BF16 or
/// FP16.
class cuda_training final : public training_ops {
 public:
  /// The stream, the plans and the scratch memory must outlive this object.
  cuda_training(cudaStream_t stream, library_plans& plans, std::span<std::byte> scratch)
      : stream_{stream}, plans_{&plans}, scratch_{scratch} {}

  void gemm(tensor const& out, gemm_inputs const& in) override;
  void sum_rows(tensor const& sums, tensor const& x) override;
  void scatter_add(tensor const& table, tensor const& x, tensor const& ids) override;
  void norm_backward(norm_gradients const& out, tensor const& x, norm const& how,
                     tensor const& gradient) override;
  void activate(tensor const& out, tensor const& x, activation kind) override;
  void activate_backward(tensor const& gradient, tensor const& x, activation kind) override;
  void rope(tensor const& qkv, tensor const& cos_sin) override;
  void rope_backward(tensor const& qkv_gradient, tensor const& cos_sin) override;
  void attend(causal_attention const& pass) override;
  void attend_backward(tensor const& qkv_gradient, causal_attention const& pass,
                       tensor const& attended_gradient) override;
  void cross_entropy(tensor const& losses, tensor const& logits,
                     loss_targets const& targets) override;
  void adamw_step(optimizer_state const& state, adamw const& how) override;
  void cast(tensor const& out, tensor const& x) override;
  void quantise_nf4(tensor const& blocks, tensor const& x) override;
  void dequantise_nf4(tensor const& out, tensor const& blocks) override;
  [[nodiscard]] bool is_repeatable() const override { return repeatable_; }

 private:
  cudaStream_t stream_;
  library_plans* plans_;
  std::span<std::byte> scratch_;
  bool repeatable_ = true;
};

}  // namespace perflane::ops
