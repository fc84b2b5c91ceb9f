#pragma once

// The operators of text generation. All that changes from one token to the next lies on the device,
// so that one captured step serves every token.

#include <compare>
#include <cstdint>
#include <span>

#include "ops/operators.hpp"

namespace perflane::ops {

/// The largest head_dim that a KV cache may have. It must also be a multiple of 8.
inline constexpr std::int64_t max_cached_head_dim = 256;

/// One layer's cached keys and values, each dense [slots, num_kv_heads, capacity, head_dim]. A
/// sequence has a slot to itself.
struct kv_cache {
  tensor keys;
  tensor values;
};

/// The slot of a row that only fills a batch up. It neither writes to the cache nor reads from it.
inline constexpr std::int32_t padding_slot = -1;

/// Neighbouring rows of a batch that are neighbouring tokens of one sequence.
struct token_run {
  std::int64_t first_row = 0;
  std::int64_t count = 0;
  std::int64_t slot = 0;
  std::int64_t first_position = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted <=>.
  auto operator<=>(token_run const&) const = default;
};

/// The cache slot and the position of each row of a batch; both are INT32 [rows]. Rows may be the
/// next tokens of many sequences, many tokens of one, or any mixture.
struct token_places {
  tensor slots;
  tensor positions;  ///< Each is below the cache's capacity.
  /// A hint that neighbouring rows mostly share their slot, as in a prefill. Only speed depends on
  /// it.
  bool is_prefill = false;
  /// The places of long prompts once more, in order of rows, for kernels that need them on the
  /// host.
  std::span<token_run const> long_runs;

  /// Some of the rows, without `long_runs`.
  [[nodiscard]] token_places slice(std::int64_t first, std::int64_t count) const {
    return {slots.slice(0, first, count), positions.slice(0, first, count), is_prefill, {}};
  }
};

/// The inputs of attend_to_cache.
struct cached_attention {
  tensor query;  ///< [rows, num_heads, head_dim]. Neighbouring heads share a KV head.
  kv_cache cache;
  token_places places;
  float scale = 1.0F;
  /// An optional bias on the scores: dense FP32 [capacity, num_heads], indexed by how far a key
  /// lies behind its query.
  tensor bias;
  /// A sliding window: a query sees this many keys, its own included. With 0 it sees all.
  std::int64_t window = 0;
  /// Optional attention sinks, FP32 [num_heads]: a score that joins only the softmax's denominator.
  tensor sinks;
};

/// What is done to each head of the queries and keys before attention. Any part may be absent.
struct qk_transform {
  /// RoPE's table, FP32 [capacity, pairs, 2]. Channel j of a head is paired with channel j + pairs,
  /// as in transformers' rotate_half.
  tensor cos_sin;
  norm q_norm;  ///< This and k_norm come before RoPE. Both are plain RMS norms.
  norm k_norm;
};

class decoding_ops : public operator_family {
 public:
  /// Transforms the queries in place, and stores the transformed keys and the values in the cache.
  /// `qkv` is dense [rows, num_heads + 2 num_kv_heads, head_dim], where num_heads may be 0.
  virtual void append_to_cache(kv_cache const& cache, tensor const& qkv, token_places const& places,
                               qk_transform const& how) = 0;

  /// Causal attention in which each row attends to its slot's keys up to its own position. `out` is
  /// dense, in the query's shape, and zero in rows of padding.
  virtual void attend_to_cache(tensor const& out, cached_attention const& in) = 0;

  /// Greedy sampling, for rows that are no padding: tokens[r] becomes the first index of the
  /// greatest of logits[r], the row's position moves on by one, and the token goes to
  /// output_ids[slot, that position]. If a logit is not finite, `output_ids` gets `no_token`
  /// instead. Both outputs are dense INT32.
  virtual void argmax_sample(tensor const& tokens, tensor const& output_ids,
                             token_places const& places, tensor const& logits) = 0;
};

/// Stands in `output_ids` for a token that was never written, or whose logits were not finite.
inline constexpr std::int32_t no_token = -1;

}  // namespace perflane::ops
