#pragma once

// What the bandwidth workloads share: their size and their timing.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "common/metrics.hpp"
#include "common/units.hpp"

namespace perflane::bench {

/// The smallest copy whose rate is gated. A smaller one is mostly latency, or fits in a cache, and
/// is too unsteady.
inline constexpr std::size_t min_gated_bytes = 256 * mebibyte;

/// The idle time before a timed copy. A copy draws little power, so it needs less rest than a GEMM.
inline constexpr std::chrono::milliseconds copy_rest{1};
inline constexpr char const* rested_copy_note = "rested: one launch after 1 ms idle, L2 flushed";

/// Reads the param `bytes`, the size of each buffer.
[[nodiscard]] inline std::size_t read_bytes(settings& params, std::int64_t fallback,
                                            std::int64_t least = 1) {
  return static_cast<std::size_t>(params.integer("bytes", fallback, {least, 64 * gibibyte}));
}

/// Rejects the param `bytes` above 1 GiB. Asking for more managed memory than the GPU has free can
/// hang it, so we stay far below that.
inline void limit_managed_bytes(settings const& params, std::size_t bytes) {
  if (std::cmp_greater(bytes, gibibyte)) {
    params.reject("bytes", "is too large for managed memory; write at most 1073741824 (1 GiB)");
  }
}

}  // namespace perflane::bench
