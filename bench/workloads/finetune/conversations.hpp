#pragma once

#include <cstdint>

#include "models/training/trainer.hpp"

namespace perflane::bench {

/// Seeded stand-ins for tokenized conversations, with something to learn: they use few of the
/// vocabulary's words, and three times in four a word is followed by its own successor. Lengths are
/// skewed, with a median near 5/8 of `max_tokens`, where the longest fifth is cut off.
[[nodiscard]] models::sample_source conversations(std::int64_t vocab_size, std::int64_t max_tokens);

}  // namespace perflane::bench
