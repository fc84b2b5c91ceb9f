#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/decoder/residual_stream.hpp"
#include "models/decoder/weights.hpp"

namespace perflane::models {

struct cache_size {
  std::int64_t slots = 1;
  std::int64_t capacity = 1;  ///< The most tokens in one slot.
};

/// A decoder-only transformer with its weights and its KV cache. A prefill and a step of decoding
/// are the same forward pass, over other rows.
class decoder {
 public:
  /// Queues operators that read one layer's output, [rows, hidden_size], before it is overwritten.
  /// As in transformers' hidden_states, the last layer's has passed the final norm.
  using layer_reader = std::function<void(std::int64_t layer, ops::tensor const& output)>;

  decoder(ops::context& context, decoder_shape const& shape, weight_source const& source,
          weight_types types, cache_size cache);

  /// The forward pass up to the final norm, from `tokens` [rows] to `out` [rows, hidden_size]. It
  /// adds the tokens to the cache, which must already hold all earlier tokens that are not among
  /// them.
  void forward(ops::tensor const& out, ops::tensor const& tokens, ops::token_places const& places,
               layer_reader const& read_layer = {}) const;

  /// Projects `states` [rows, hidden_size], as `forward` gives them, to `logits` [rows,
  /// vocab_size].
  void lm_head(ops::tensor const& logits, ops::tensor const& states) const;

  /// A counter of the experts that were read, INT32 [1]. Each layer of each pass adds those that it
  /// used.
  [[nodiscard]] ops::tensor const& expert_visits() const noexcept { return expert_visits_; }

  // The bytes that decoding cannot avoid reading.
  /// The matrices that every step reads, however many sequences it has.
  [[nodiscard]] std::size_t shared_bytes() const;
  /// The matrices of one expert of one layer.
  [[nodiscard]] std::size_t expert_bytes() const;
  /// The keys and values that the last of `length` tokens attends to, in all layers.
  [[nodiscard]] std::size_t attended_bytes(std::int64_t length) const;

  [[nodiscard]] decoder_shape const& shape() const noexcept { return shape_; }
  [[nodiscard]] dtype type() const noexcept { return weights_.embedding.type; }
  [[nodiscard]] std::int64_t slots() const { return caches_.front().keys.shape[0]; }
  [[nodiscard]] std::int64_t capacity() const { return caches_.front().keys.shape[2]; }

 private:
  void forward_layer(residual_stream& states, std::size_t index,
                     ops::token_places const& places) const;
  void self_attention(residual_stream& states, ops::tensor const& qkv, std::size_t index,
                      ops::token_places const& places) const;
  void moe(residual_stream& states, ops::tensor const& normed, decoder_layer const& layer) const;

  ops::context* context_;
  decoder_shape shape_;
  decoder_weights weights_;
  std::vector<ops::kv_cache> caches_;
  ops::tensor cos_sin_;
  ops::tensor expert_visits_;
};

}  // namespace perflane::models
