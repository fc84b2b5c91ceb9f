#pragma once

// STREAM's triad, a = b + scale * c, as the host and the device workloads both define it.

#include <cstddef>
#include <cstdint>
#include <span>

#include <perflane/workload.hpp>

namespace perflane::bench::triad {

/// The triad's factor is a power of two: the product is then exact, and a fused multiply-add gives
/// the same bits.
inline constexpr float scale = 2.0F;

// The inputs are seeded_uniform(seed, index).
inline constexpr std::uint64_t b_seed = 1;
inline constexpr std::uint64_t c_seed = 2;

inline constexpr char const* bytes_counted =
    "once for each of the three arrays: two read, one written";

/// Passes when every element of `a`, in host memory, is exactly right. It may be the part of the
/// array that starts at index `first`.
[[nodiscard]] output_check check(std::span<float const> a, std::size_t first = 0);

}  // namespace perflane::bench::triad
