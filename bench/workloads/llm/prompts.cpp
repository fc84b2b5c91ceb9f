#include "workloads/llm/prompts.hpp"

#include <algorithm>
#include <cmath>

#include "common/seeded_normal.hpp"

namespace perflane::bench {

std::int64_t question_length(std::uint64_t index) {
  // Log-normal, through the median and the 95th percentile, which lies 1.645 deviations above it.
  double const spread = std::log(101.0 / 57.0) / 1.645;
  return std::clamp<std::int64_t>(std::llround(57 * std::exp(spread * seeded_normal(0, index))), 26,
                                  141);
}

}  // namespace perflane::bench
