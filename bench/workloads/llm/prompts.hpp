#pragma once

#include <cstdint>

#include "models/tokens.hpp"

namespace perflane::bench {

/// The length of prompt number `index`, drawn like those of GSM8K's questions in Phi-2's tokens:
/// from 26 to 141, with a median of 57 and a 95th percentile of 101.
[[nodiscard]] std::int64_t question_length(std::uint64_t index);

}  // namespace perflane::bench
