#pragma once

#include "ops/training.hpp"

namespace perflane::ops {

/// The reference back end's operators of training.
class reference_training : public training_ops {
 public:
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
};

}  // namespace perflane::ops
