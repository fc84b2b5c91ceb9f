#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/t5/layer.hpp"

namespace perflane::models {

struct t5_cache_size {
  std::int64_t slots = 1;
  std::int64_t input_tokens = 1;  ///< The tokens from the encoder: exactly so many for every slot.
  std::int64_t capacity = 1;      ///< The most tokens of the decoder's own in one slot.
};

/// The decoder of FlanT5, with KV caches for self-attention and for cross-attention.
class t5_decoder {
 public:
  /// The token that every text begins with.
  static constexpr std::int32_t start_token = 0;

  /// `embedding` is the encoder's, and gives the type. `prefix` begins the name of every weight.
  t5_decoder(ops::context& context, t5_shape const& shape, weight_source const& weights,
             ops::tensor const& embedding, t5_cache_size cache, std::string const& prefix = {});

  /// Caches the encoder's output for the first slots, whose texts lie end to end in `encoded`.
  void read_input(ops::tensor const& encoded) const;

  /// The forward pass up to the final norm, from `tokens` [rows] to `out` [rows, hidden_size]. It
  /// adds the tokens to the cache. There may be as many rows as there are slots, or as a slot
  /// holds.
  void forward(ops::tensor const& out, ops::tensor const& tokens,
               ops::token_places const& places) const;

  /// Projects `states` [rows, hidden_size] to `logits` [rows, vocab_size].
  void lm_head(ops::tensor const& logits, ops::tensor const& states) const;

 private:
  struct layer {
    t5_matrices matrices;
    ops::tensor cross_qkv;
    ops::tensor cross_out;
    ops::norm attention_norm;
    ops::norm cross_norm;
    ops::norm mlp_norm;
    ops::kv_cache self_cache;
    ops::kv_cache cross_cache;
  };

  [[nodiscard]] std::int64_t inner_dim() const { return shape_.num_heads * shape_.head_dim; }
  void add_layer(weight_loader const& block);
  void make_tables(ops::tensor const& position_bias);
  void self_attention(ops::tensor const& out, ops::tensor const& x, layer const& own,
                      ops::token_places const& places) const;
  void cross_attention(ops::tensor const& out, ops::tensor const& x, layer const& own,
                       ops::tensor const& slots) const;

  ops::context* context_;
  t5_shape shape_;
  dtype type_;
  t5_cache_size cache_;
  ops::tensor embedding_;
  std::vector<layer> layers_;
  ops::norm final_norm_;
  ops::tensor head_;
  ops::tensor bias_by_distance_;    // [capacity, heads]
  ops::token_places input_places_;  // of each row of the encoder's output
  ops::tensor input_ends_;          // a position from which a row sees all of its input
};

}  // namespace perflane::models
