#pragma once

// The operators of a mixture of experts. The routing stays on the device, so that no step waits for
// the host.

#include <cstdint>

#include "ops/operators.hpp"

namespace perflane::ops {

inline constexpr std::int64_t max_experts = 128;

/// The experts that each row goes to. Row r's i-th expert is its choice number r * top_k + i. All
/// four tensors are dense.
struct routing {
  tensor experts;  ///< INT32 [rows, top_k], the best first.
  tensor probs;    ///< FP32 [rows, top_k]; a row's sum to 1.
  tensor counts;   ///< INT32 [experts]: how many rows chose each.
  tensor members;  ///< INT32 [experts, rows]: the first `count` of each are its choices, ascending.
};

class expert_ops : public operator_family {
 public:
  /// Top-k routing: picks the experts with the greatest of logits[rows, experts], the first among
  /// equals, and gives them the softmax of those logits. Adds the number of experts in use to
  /// `visits`, which is INT32 [1].
  virtual void route(routing const& out, tensor const& visits, tensor const& logits) = 0;

  /// out[r, i] = then(x[r, i] matrix^T + bias), with the weights of row r's i-th expert. All are
  /// dense; x is [rows, top_k, in], or [rows, 1, in] where a row's experts all read the same.
  virtual void expert_linear(tensor const& out, tensor const& x, linear_weights const& weights,
                             routing const& chosen, epilogue then) = 0;

  /// Adds to out[r] the sum over i of probs[r, i] x[r, i], for dense tensors.
  virtual void mix_experts(tensor const& out, tensor const& x, tensor const& probs) = 0;
};

}  // namespace perflane::ops
