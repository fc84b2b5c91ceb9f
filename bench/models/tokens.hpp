#pragma once

// The tokens that go into a language model, and those that come out.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include <fmt/format.h>

#include <perflane/checks.hpp>
#include <perflane/seeded.hpp>

#include "models/token_list.hpp"
#include "ops/decoding.hpp"

namespace perflane::bench {

/// Seeded token ids, which stand in for a tokenizer's.
[[nodiscard]] inline models::token_list seeded_tokens(std::uint64_t seed, std::int64_t length,
                                                      std::int64_t vocab_size) {
  models::token_list tokens(length);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    tokens[i] = static_cast<std::int32_t>(seeded_bits(seed, i) % vocab_size);
  }
  return tokens;
}

/// Seeded prompt number `index`. It depends only on that number, its length and the vocabulary.
[[nodiscard]] inline models::token_list seeded_prompt(std::uint64_t index, std::int64_t length,
                                                      std::int64_t vocab_size) {
  return seeded_tokens(index + 1, length, vocab_size);
}

/// Passes when every token was chosen from finite logits. `input` is the message's word for what
/// each list answers, such as "image".
[[nodiscard]] inline output_check check_tokens(std::span<models::token_list const> generated,
                                               std::string_view input = "prompt") {
  for (std::size_t i = 0; i < generated.size(); ++i) {
    if (auto const bad = std::ranges::find(generated[i], ops::no_token);
        bad != generated[i].end()) {
      return {false, fmt::format("token {} of {} {} is missing, or its logits were not finite",
                                 bad - generated[i].begin() + 1, input, i + 1)};
    }
  }
  return {!generated.empty(),
          generated.empty() ? "nothing was generated" : "all logits are finite"};
}

[[nodiscard]] inline std::uint64_t digest_of_tokens(std::span<models::token_list const> generated) {
  models::token_list all;
  for (auto const& tokens : generated) {
    all.insert(all.end(), tokens.begin(), tokens.end());
  }
  return digest_of(std::as_bytes(std::span{all}));
}

}  // namespace perflane::bench
