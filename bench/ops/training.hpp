#pragma once

// The operators of training, which backend::training gives. Activations and their gradients share
// one type, which may also be FP16. Gradients of weights are FP32 and are added to, so that batches
// accumulate. Operands are dense, but for those of gemm.

#include <cstdint>

#include "ops/adamw.hpp"
#include "ops/operators.hpp"

namespace perflane::ops {

/// The inputs of out = factor left right + bias. A matrix may be a transposed view, and may have a
/// first axis of batches.
struct gemm_inputs {
  tensor left;   ///< [m, k]
  tensor right;  ///< [k, n]
  tensor bias;   ///< [n] in the output's type, or absent.
  float factor = 1.0F;
  bool accumulate = false;  ///< Adds to the output.
};

/// Swaps the last two axes of a matrix, or of a batch of them.
[[nodiscard]] inline tensor transposed(tensor const& x) {
  return x.permute(x.shape.rank() == 2 ? dims{1, 0} : dims{0, 2, 1});
}

/// The tensors of causal self-attention, with all that its backward pass reads.
struct causal_attention {
  tensor attended;  ///< The output, [batch, tokens, num_heads, head_dim].
  /// The second output, FP32 [batch, num_heads, tokens]: the logarithm of each softmax's
  /// denominator.
  tensor logsumexp;
  tensor qkv;  ///< [batch, tokens, 3, num_heads, head_dim]
  float scale = 1.0F;
};

struct norm_gradients {
  tensor input;
  tensor scale;  ///< The scale's and the shift's gradients are absent where the norm is frozen.
  tensor shift;
};

/// The target of a row that only pads a sequence. Its loss and gradient are zero.
inline constexpr std::int32_t no_target = -1;

struct loss_targets {
  tensor tokens;      ///< INT32 [rows]
  tensor count;       ///< INT32 [1]: the targets in all the batches that accumulate with this one.
  tensor loss_scale;  ///< FP32 [1]
};

class training_ops : public operator_family {
 public:
  /// A matrix product. `out` has dense rows, and the inputs' type or FP32.
  virtual void gemm(tensor const& out, gemm_inputs const& in) = 0;
  /// Adds every row of x[rows, width] to FP32 sums[width].
  virtual void sum_rows(tensor const& sums, tensor const& x) = 0;
  /// Adds x[r] to FP32 table[ids[r]]: the backward pass of gather.
  virtual void scatter_add(tensor const& table, tensor const& x, tensor const& ids) = 0;

  /// The backward pass of a layer norm of x[rows, width] with a scale and a shift. Adds to all
  /// three gradients in `out`.
  virtual void norm_backward(norm_gradients const& out, tensor const& x, norm const& how,
                             tensor const& gradient) = 0;

  /// out = kind(x), for gelu or relu.
  virtual void activate(tensor const& out, tensor const& x, activation kind) = 0;
  /// Multiplies `gradient` in place by the derivative of gelu or relu at x.
  virtual void activate_backward(tensor const& gradient, tensor const& x, activation kind) = 0;

  /// Applies RoPE in place to the queries and keys of a causal_attention's `qkv`, pairing channels
  /// as append_to_cache does. `cos_sin` is FP32 [tokens, pairs, 2].
  virtual void rope(tensor const& qkv, tensor const& cos_sin) = 0;
  /// RoPE's backward pass, in place: the rotation by the opposite angles.
  virtual void rope_backward(tensor const& qkv_gradient, tensor const& cos_sin) = 0;
  virtual void attend(causal_attention const& pass) = 0;
  virtual void attend_backward(tensor const& qkv_gradient, causal_attention const& pass,
                               tensor const& attended_gradient) = 0;

  /// Gives FP32 losses[rows], each row's share of the mean loss, and replaces the logits by that
  /// mean's gradient times the loss scale.
  virtual void cross_entropy(tensor const& losses, tensor const& logits,
                             loss_targets const& targets) = 0;
  /// One step of AdamW. It also renews `cast_weights` and zeroes the gradients.
  virtual void adamw_step(optimizer_state const& state, adamw const& how) = 0;

  /// Rounds FP32 values to the type of `out`.
  virtual void cast(tensor const& out, tensor const& x) = 0;
  /// Quantises `x` to NF4. `blocks` is INT8, in the nf4_shape of x's size.
  virtual void quantise_nf4(tensor const& blocks, tensor const& x) = 0;
  virtual void dequantise_nf4(tensor const& out, tensor const& blocks) = 0;

  /// Whether every operator that has been planned so far gives the same bits every time.
  [[nodiscard]] virtual bool is_repeatable() const { return true; }
};

}  // namespace perflane::ops
