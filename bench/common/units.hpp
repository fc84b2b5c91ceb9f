#pragma once

#include <cstddef>
#include <cstdint>

namespace perflane::bench {

inline constexpr std::int64_t mebibyte = std::int64_t{1} << 20U;
inline constexpr std::int64_t gibibyte = std::int64_t{1} << 30U;

[[nodiscard]] inline double gigabytes_per_second(std::size_t bytes, double time_s) {
  return static_cast<double>(bytes) / time_s * 1e-9;
}

}  // namespace perflane::bench
