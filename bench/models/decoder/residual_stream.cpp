#include "models/decoder/residual_stream.hpp"

#include <tuple>

#include "models/mlp.hpp"

namespace perflane::models {

using ops::tensor;

residual_stream::residual_stream(ops::context& context, tensor const& table, tensor const& ids)
    : context_{&context},
      branch_{context.device.take(table.type, {ids.size(), table.width()})},
      states_{.x = context.device.take(table.type, branch_.shape)} {
  context.ops.gather(states_.x, table, ids);
}

void residual_stream::add_embedding(tensor const& table, tensor const& ids) {
  std::ignore = summed();
  context_->ops.gather(branch_, table, ids);
  states_.branch = branch_;
}

void residual_stream::add_linear(tensor const& x, ops::linear_weights const& weights) {
  if (!context_->ops.try_fused_linear(summed(), x, weights, {.accumulates = true})) {
    context_->ops.linear(branch_, x, weights, ops::activation::none);
    states_.branch = branch_;
  }
}

tensor const& residual_stream::summed() {
  if (states_.branch) {
    context_->ops.add_norm(states_.x, {}, states_, {});
    states_.branch = {};
  }
  return states_.x;
}

void residual_stream::normalise(tensor const& out, ops::norm const& how) {
  context_->ops.add_norm(out, states_.branch ? states_.x : tensor{}, states_, how);
  states_.branch = {};
}

void residual_stream::project(tensor const& out, ops::norm const& how,
                              ops::linear_weights const& weights, ops::epilogue then) {
  if (states_.branch || !context_->ops.try_fused_linear(out, states_.x, weights, {how, then})) {
    ops::arena::scope const temporaries{context_->device};
    auto const normed = context_->device.take(branch_.type, branch_.shape);
    normalise(normed, how);
    models::project(*context_, out, normed, weights, then);
  }
}

}  // namespace perflane::models
