// tools/peers/finetune_inputs.py makes the same samples, so all of this is in integers.

#include "workloads/finetune/conversations.hpp"

#include <algorithm>

#include <perflane/seeded.hpp>

namespace perflane::bench {
namespace {

constexpr std::int64_t max_words = 256;
constexpr std::uint64_t lengths_seed = 1;
constexpr std::uint64_t successors_seed = 2;
constexpr std::uint64_t first_sample_seed = 3;

/// A seeded number from 0 to `count` - 1.
std::int64_t seeded_below(std::int64_t count, std::uint64_t seed, std::int64_t index) {
  return static_cast<std::int64_t>(seeded_bits(seed, index) >> 40U) % count;
}

}  // namespace

models::sample_source conversations(std::int64_t vocab_size, std::int64_t max_tokens) {
  auto const words = std::clamp<std::int64_t>(vocab_size / 8, 1, max_words);
  return [=](std::int64_t index) {
    // So many turns of so many tokens.
    auto const size = (4 + seeded_below(16, lengths_seed, 2 * index)) *
                      (4 + seeded_below(16, lengths_seed, 2 * index + 1));
    std::vector<std::int32_t> sample(
        std::clamp<std::int64_t>(max_tokens * size / 192, 2, max_tokens));
    std::int64_t word = 0;
    for (std::int64_t i = 0; i < std::ssize(sample); ++i) {
      auto const draw = seeded_below(4 * words, first_sample_seed + index, i);
      word = i == 0 || draw < words ? draw % words : seeded_below(words, successors_seed, word);
      sample[i] = static_cast<std::int32_t>((word + 1) * (vocab_size / words) - 1);
    }
    return sample;
  };
}

}  // namespace perflane::bench
