#include "models/training/linear_passes.hpp"

#include "ops/training.hpp"

namespace perflane::models {
namespace {

/// [rows, parts * width] as [parts, rows, width], so that one batched product serves all parts.
ops::tensor by_part(ops::tensor const& x, adapter const& lora) {
  return x.split_width(lora.b.shape[0]).permute({1, 0, 2});
}

}  // namespace

void linear_passes::forward(ops::tensor const& out, linear_site const& site, write_mode how) const {
  auto& training = context_->ops.training();
  ops::arena::scope const temporaries{context_->device};
  auto const matrix = weights_->usable(site.weights.matrix, {out.width(), site.input.width()});
  training.gemm(out, {.left = site.input,
                      .right = transposed(matrix),
                      .bias = weights_->usable(site.weights.bias),
                      .accumulate = how == write_mode::add});
  if (site.lora) {
    training.gemm(site.low_rank, {site.input, transposed(weights_->usable(site.lora.a))});
    training.gemm(by_part(out, site.lora), {.left = by_part(site.low_rank, site.lora),
                                            .right = transposed(weights_->usable(site.lora.b)),
                                            .factor = adapter_factor_,
                                            .accumulate = true});
  }
}

void linear_passes::backward(ops::tensor const& input_gradient, linear_site const& site,
                             ops::tensor const& gradient, write_mode how) const {
  auto& training = context_->ops.training();
  ops::arena::scope const temporaries{context_->device};
  training.gemm(
      input_gradient,
      {.left = gradient,
       .right = weights_->usable(site.weights.matrix, {gradient.width(), input_gradient.width()}),
       .accumulate = how == write_mode::add});
  if (auto const sums = weights_->gradient_of(site.weights.matrix)) {
    training.gemm(sums, {.left = transposed(gradient), .right = site.input, .accumulate = true});
  }
  if (auto const sums = weights_->gradient_of(site.weights.bias)) {
    training.sum_rows(sums, gradient);
  }
  if (site.lora) {
    adapter_backward(input_gradient, site, gradient);
  }
}

void linear_passes::adapter_backward(ops::tensor const& input_gradient, linear_site const& site,
                                     ops::tensor const& gradient) const {
  auto& training = context_->ops.training();
  auto const& lora = site.lora;
  auto const low_rank_gradient = context_->device.take(gradient.type, site.low_rank.shape);
  training.gemm(by_part(low_rank_gradient, lora), {.left = by_part(gradient, lora),
                                                   .right = weights_->usable(lora.b),
                                                   .factor = adapter_factor_});
  training.gemm(weights_->gradient_of(lora.b), {.left = transposed(by_part(gradient, lora)),
                                                .right = by_part(site.low_rank, lora),
                                                .factor = adapter_factor_,
                                                .accumulate = true});
  training.gemm(weights_->gradient_of(lora.a),
                {.left = transposed(low_rank_gradient), .right = site.input, .accumulate = true});
  training.gemm(input_gradient,
                {.left = low_rank_gradient, .right = weights_->usable(lora.a), .accumulate = true});
}

}  // namespace perflane::models
