#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace perflane::bench::linalg {

enum class problem { svd, eigen };

[[nodiscard]] constexpr std::string_view problem_name(problem kind) {
  return kind == problem::svd ? "svd" : "eigen";
}

/// The bytes of one FP32 matrix of `size` square.
[[nodiscard]] constexpr std::uint64_t square_bytes(std::int64_t size) {
  return static_cast<std::uint64_t>(size * size) * sizeof(float);
}

/// A view of a decomposition in device memory. Matrices are row-major and each vector is a row:
///
///     matrix right[j] = values[j] left[j]
///
/// Singular values descend. Eigenvalues ascend, and their `left` is the same memory as `right`.
struct factors {
  problem kind = problem::svd;
  std::int64_t size = 0;
  std::span<float> values;  ///< [size]
  std::span<float> left;    ///< [size, size]
  std::span<float> right;   ///< [size, size]
};

}  // namespace perflane::bench::linalg
