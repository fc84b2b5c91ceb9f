#pragma once

#include <cmath>
#include <cstdint>

#include <perflane/seeded.hpp>

namespace perflane::ops {

/// A hash and two counts of a tensor's values. Each is a sum of integers, so the values may be
/// added in any order.
struct value_summary {
  /// Adds the value at `index` in row-major order. The first has NaN as the one `before` it.
  PERFLANE_HOST_DEVICE void add(std::uint64_t index, float value, float before) {
    not_finite += fabsf(value) < INFINITY ? 0 : 1;
    changes += value == before ? 0 : 1;
    hash += seeded_bits(0, seeded_bits(0, index) + __builtin_bit_cast(std::uint32_t, value));
  }

  std::uint64_t not_finite = 0;
  std::uint64_t changes = 0;  ///< The values that differ from the one before.
  std::uint64_t hash = 0;
};

}  // namespace perflane::ops
