#pragma once

#include "comm/ranks.hpp"
#include "ops/context.hpp"

namespace perflane::models::wan {

/// One rank's part of a sequence-parallel pass, as in Ulysses. It holds half of the tokens, and for
/// self-attention swaps them for half of the heads of all tokens. The first rank takes an odd token
/// or head, so nothing is padded or masked.
class sequence_parallel {
 public:
  sequence_parallel(ops::context& context, comm::rank& rank, std::int64_t tokens)
      : context_{&context}, rank_{&rank}, tokens_{tokens} {}

  /// This rank's share of an axis of tokens or heads.
  [[nodiscard]] ops::tensor own(ops::tensor const& x, int axis = 0) const;

  /// Attention over all tokens. `qkv` is [own tokens, 3, num_heads, head_dim], and `out` is [own
  /// tokens, num_heads, head_dim].
  void attend(ops::tensor const& out, ops::tensor const& qkv, float scale) const;

  /// An all-gather: fills in the other rank's rows of a dense [tokens, ...].
  void complete(ops::tensor const& by_token) const;

 private:
  [[nodiscard]] ops::tensor others(ops::tensor const& x, int axis = 0) const;

  ops::context* context_;
  comm::rank* rank_;
  std::int64_t tokens_;
};

}  // namespace perflane::models::wan
