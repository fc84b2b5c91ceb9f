#include "workloads/memory/triad.hpp"

#include <fmt/format.h>

#include <perflane/seeded.hpp>

namespace perflane::bench::triad {

output_check check(std::span<float const> a, std::size_t first) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    float const expected =
        seeded_uniform(b_seed, first + i) + scale * seeded_uniform(c_seed, first + i);
    if (a[i] != expected) {
      return {.passed = false,
              .detail = fmt::format("value {} of {} is {}, not {}", i, a.size(), a[i], expected)};
    }
  }
  return {.passed = true, .detail = fmt::format("all {} values equal b + {} c", a.size(), scale)};
}

}  // namespace perflane::bench::triad
