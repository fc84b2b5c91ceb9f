#pragma once

#include "ops/context.hpp"

namespace perflane::models {

/// A decoder's hidden states, [rows, hidden_size], which each sublayer reads through a norm and
/// adds a branch to. With few rows the norm and the sum are part of the sublayer's own products.
/// With many, the sum waits for the next norm, so that both take one pass.
class residual_stream {
 public:
  /// Takes memory from the device's arena. The stream starts as the rows `ids` of `table`.
  residual_stream(ops::context& context, ops::tensor const& table, ops::tensor const& ids);

  /// Adds the rows `ids` of `table`.
  void add_embedding(ops::tensor const& table, ops::tensor const& ids);
  /// Adds a linear layer's output for `x`.
  void add_linear(ops::tensor const& x, ops::linear_weights const& weights);

  /// The states, with every branch added.
  [[nodiscard]] ops::tensor const& summed();
  /// Writes the normalised states to `out`.
  void normalise(ops::tensor const& out, ops::norm const& how);
  /// out = then(linear(how(states))).
  void project(ops::tensor const& out, ops::norm const& how, ops::linear_weights const& weights,
               ops::epilogue then = {});

 private:
  ops::context* context_;
  ops::tensor branch_;
  ops::residual states_;  // Its branch is absent unless one still waits.
};

}  // namespace perflane::models
