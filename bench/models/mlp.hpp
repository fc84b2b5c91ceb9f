#pragma once

// A transformer's feed-forward network, in its two forms. `x` and `out` are [tokens, hidden_size].

#include "ops/context.hpp"

namespace perflane::models {

/// out = then(linear(x)), in one pass where the back end can. It takes no gate but the GLU.
void project(ops::context& context, ops::tensor const& out, ops::tensor const& x,
             ops::linear_weights const& weights, ops::epilogue then = {});

/// out = down(activation(up(x))).
void mlp(ops::context& context, ops::tensor const& out, ops::tensor const& x,
         ops::linear_weights const& up, ops::linear_weights const& down,
         ops::activation activation);

/// out = down(activation(gate_proj(x)) * up_proj(x)), as in SwiGLU. The rows of gate_proj come
/// first in `gate_up_proj`.
void gated_mlp(ops::context& context, ops::tensor const& out, ops::tensor const& x,
               ops::linear_weights const& gate_up_proj, ops::linear_weights const& down,
               ops::activation activation);

}  // namespace perflane::models
