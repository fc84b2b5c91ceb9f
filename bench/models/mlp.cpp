#include "models/mlp.hpp"

namespace perflane::models {

void project(ops::context& context, ops::tensor const& out, ops::tensor const& x,
             ops::linear_weights const& weights, ops::epilogue then) {
  ops::require(then.gate != ops::gating::clamped_swiglu, "only experts have a clamped SwiGLU");
  if (context.ops.try_fused_linear(out, x, weights, {.then = then})) {
    return;
  }
  if (then.gate == ops::gating::none) {
    context.ops.linear(out, x, weights, then.after);
    return;
  }
  ops::arena::scope const temporaries{context.device};
  auto const gate_up = context.device.take(x.type, {x.shape[0], 2 * out.width()});
  context.ops.linear(gate_up, x, weights, ops::activation::none);
  context.ops.glu(out, gate_up.split_width(2), then.after);
}

void mlp(ops::context& context, ops::tensor const& out, ops::tensor const& x,
         ops::linear_weights const& up, ops::linear_weights const& down,
         ops::activation activation) {
  ops::arena::scope const temporaries{context.device};
  auto const intermediate = context.device.take(x.type, {x.shape[0], down.inputs()});
  context.ops.linear(intermediate, x, up, activation);  // [tokens, intermediate_size]
  context.ops.linear(out, intermediate, down, ops::activation::none);
}

void gated_mlp(ops::context& context, ops::tensor const& out, ops::tensor const& x,
               ops::linear_weights const& gate_up_proj, ops::linear_weights const& down,
               ops::activation activation) {
  ops::arena::scope const temporaries{context.device};
  auto const intermediate = context.device.take(x.type, {x.shape[0], down.inputs()});
  project(context, intermediate, x, gate_up_proj, {activation, ops::gating::glu});
  context.ops.linear(out, intermediate, down, ops::activation::none);
}

}  // namespace perflane::models
