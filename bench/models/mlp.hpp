#pragma once

// A transformer's feed-forward network, in its two forms. `x` and `out` are [rows, width].

#include "ops/context.hpp"

namespace perflane::models {

/// down(activation(up(x))).
void mlp(ops::context& context, ops::tensor const& out, ops::tensor const& x,
         ops::linear_weights const& up, ops::linear_weights const& down,
         ops::activation activation);

/// down(activation(gate(x)) * up(x)), with the gate's rows first in `gate_up_proj`.
void gated_mlp(ops::context& context, ops::tensor const& out, ops::tensor const& x,
               ops::linear_weights const& gate_up_proj, ops::linear_weights const& down,
               ops::activation activation);

}  // namespace perflane::models
