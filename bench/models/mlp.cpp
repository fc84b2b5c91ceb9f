#include "models/mlp.hpp"

namespace perflane::models {

void feed_forward(ops::context& context, ops::tensor const& out, ops::tensor const& x,
                  ops::linear_weights const& up, ops::linear_weights const& down,
                  ops::activation activation) {
  ops::arena::scope const temporaries{context.device};
  auto const hidden = context.device.take(x.type, {x.shape[0], down.matrix.width()});
  context.ops.linear(hidden, x, up, activation);
  context.ops.linear(out, hidden, down, ops::activation::none);
}

void gated_feed_forward(ops::context& context, ops::tensor const& out, ops::tensor const& x,
                        ops::linear_weights const& gate_and_up, ops::linear_weights const& down,
                        ops::activation activation) {
  ops::arena::scope const temporaries{context.device};
  auto const both = context.device.take(x.type, {x.shape[0], 2 * down.matrix.width()});
  auto const hidden = context.device.take(x.type, {x.shape[0], down.matrix.width()});
  context.ops.linear(both, x, gate_and_up, ops::activation::none);
  context.ops.gate(hidden, both.split_width(2), activation);
  context.ops.linear(out, hidden, down, ops::activation::none);
}

}  // namespace perflane::models
