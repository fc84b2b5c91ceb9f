#include "ops/cuda/training.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "ops/context.hpp"
#include "ops/cuda/kernels.hpp"

namespace perflane::ops {
namespace {

bool has_dense_rows(tensor const& batched) {
  return batched.strides[2] == 1 && batched.strides[1] >= batched.width();
}

[[noreturn]] void throw_unplanned(causal_attention const& pass) {
  throw std::runtime_error{
      fmt::format("cuDNN {} has no plan on this GPU to train attention over {}; "
                  "CUDNN_FRONTEND_LOG_INFO=1 CUDNN_FRONTEND_LOG_FILE=stderr makes it say why",
                  cudnn_version(), pass.qkv.text())};
}

}  // namespace

void cuda_training::gemm(tensor const& out, gemm_inputs const& in) {
  auto const left = as_batch(in.left);
  auto const right = as_batch(in.right);
  matmul_options const options{.w_is_k_by_n = has_dense_rows(right),
                               .x_is_k_by_m = !has_dense_rows(left),
                               .accumulate = in.accumulate,
                               .factor = in.factor};
  plans_->gemm(as_batch(out), options.x_is_k_by_m ? transposed(left) : left,
               options.w_is_k_by_n ? right : transposed(right), in.bias, options);
}

void cuda_training::sum_rows(tensor const& sums, tensor const& x) {
  kernels::sum_rows(sums, x, stream_);
}

void cuda_training::scatter_add(tensor const& table, tensor const& x, tensor const& ids) {
  kernels::scatter_add(table, x, ids, stream_);
}

void cuda_training::norm_backward(norm_gradients const& out, tensor const& x, norm const& how,
                                  tensor const& gradient) {
  arena memory{reinterpret_cast<std::uintptr_t>(scratch_.data()), scratch_.size()};
  kernels::norm_backward(out, x, how, gradient, memory.take(dtype::fp32, {x.shape[0], 2}), stream_);
}

void cuda_training::activate(tensor const& out, tensor const& x, activation kind) {
  kernels::activate_forward(out, x, kind, stream_);
}

void cuda_training::activate_backward(tensor const& gradient, tensor const& x, activation kind) {
  kernels::activate_backward(gradient, x, kind, stream_);
}

void cuda_training::rope(tensor const& qkv, tensor const& cos_sin) {
  kernels::rope(qkv, cos_sin, stream_);
}

void cuda_training::rope_backward(tensor const& qkv_gradient, tensor const& cos_sin) {
  kernels::rope_backward(qkv_gradient, cos_sin, stream_);
}

void cuda_training::attend(causal_attention const& pass) {
  if (!plans_->try_causal_attention(pass)) {
    throw_unplanned(pass);
  }
}

void cuda_training::attend_backward(tensor const& qkv_gradient, causal_attention const& pass,
                                    tensor const& attended_gradient) {
  // For a fixed order, cuDNN keeps the gradient of every score in its workspace. So it gets a few
  // sequences at a time.
  auto const sequences = pass.qkv.shape[0];
  auto const score_bytes =
      pass.logsumexp[0].size() * pass.logsumexp.width() * size_of(pass.qkv.type);
  auto const at_once =
      std::max<std::int64_t>(1, static_cast<std::int64_t>(scratch_.size() / 2 / score_bytes));
  for (std::int64_t first = 0; first < sequences; first += at_once) {
    auto const part = [&](tensor const& x) {
      return x.slice(0, first, std::min(at_once, sequences - first));
    };
    auto const tried = [&](summation order) {
      return plans_->try_attention_backward(
          part(qkv_gradient),
          {part(pass.attended), part(pass.logsumexp), part(pass.qkv), pass.scale},
          part(attended_gradient), order);
    };
    if (!tried(summation::fixed_order)) {  // Not every GPU has one.
      repeatable_ = false;
      if (!tried(summation::any_order)) {
        throw_unplanned(pass);
      }
    }
  }
}

void cuda_training::cross_entropy(tensor const& losses, tensor const& logits,
                                  loss_targets const& targets) {
  kernels::cross_entropy(losses, logits, targets, stream_);
}

void cuda_training::adamw_step(optimizer_state const& state, adamw const& how) {
  kernels::adamw_step(state, how, stream_);
}

void cuda_training::cast(tensor const& out, tensor const& x) { kernels::cast(out, x, stream_); }

void cuda_training::quantise_nf4(tensor const& blocks, tensor const& x) {
  kernels::quantise_nf4(blocks, x, stream_);
}

void cuda_training::dequantise_nf4(tensor const& out, tensor const& blocks) {
  kernels::dequantise_nf4(out, blocks, stream_);
}

}  // namespace perflane::ops
