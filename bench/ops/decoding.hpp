#pragma once

// The operators of text generation. All that changes from one token to the next lies on the device,
// so that one recorded step serves them all.

#include <cstdint>

#include "ops/operators.hpp"

namespace perflane::ops {

/// The widest head that a cache may have. Its width must also be a multiple of 8.
inline constexpr std::int64_t max_cached_head_dim = 256;

/// One layer's keys and values, each dense [slots, KV heads, capacity, head width]. A sequence has
/// a slot to itself.
struct kv_cache {
  tensor keys;
  tensor values;
};

/// The slot of a row that only fills a batch up. It neither writes to the cache nor reads from it.
inline constexpr std::int32_t padding_slot = -1;

/// Where each row of a batch stands; both are INT32 [rows]. Rows may be the next tokens of many
/// sequences, many tokens of one, or any mixture.
struct token_places {
  tensor slots;
  tensor positions;  ///< Below the cache's capacity.
  /// That neighbouring rows mostly share their slot. Only speed depends on it.
  bool is_prefill = false;

  [[nodiscard]] token_places slice(std::int64_t first, std::int64_t count) const {
    return {slots.slice(0, first, count), positions.slice(0, first, count), is_prefill};
  }
};

struct cached_attention {
  tensor query;  ///< [rows, heads, head width]. Neighbouring heads share a KV head.
  kv_cache cache;
  token_places places;
  float scale = 1.0F;
  tensor
      bias;  ///< Dense FP32 [capacity, heads], by how far a key lies behind its query; or absent.
};

class decoding_ops : public operator_family {
 public:
  /// `qkv` is dense [rows, heads + 2 KV heads, head width], where heads may be 0. Turns its queries
  /// in place, and stores its turned keys and its values in the cache. `cos_sin` is absent, or
  /// FP32 [capacity, pairs, 2], a cosine and a sine: channel j of a head turns with channel j +
  /// pairs.
  virtual void append_to_cache(kv_cache const& cache, tensor const& qkv, token_places const& places,
                               tensor const& cos_sin) = 0;

  /// Each row attends to its slot's keys up to its own position. `out` is dense, in the query's
  /// shape, and zero in rows of padding.
  virtual void attend_to_cache(tensor const& out, cached_attention const& in) = 0;

  /// Greedy choice, with no padding: tokens[r] becomes the first index of the greatest of
  /// logits[r], the row's position moves on by one, and the token goes to transcript[slot, that
  /// position]. The transcript gets `no_token` instead if a logit is not finite. Both are dense
  /// INT32.
  virtual void argmax_sample(tensor const& tokens, tensor const& output_ids,
                             token_places const& places, tensor const& logits) = 0;
};

inline constexpr std::int32_t no_token = -1;

}  // namespace perflane::ops
