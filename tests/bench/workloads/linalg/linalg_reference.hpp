#pragma once

// Singular values and eigenvalues on the host, in double precision, for small matrices.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "workloads/linalg/factors.hpp"

namespace perflane::bench::linalg {

/// Rotates pairs of rows until all are orthogonal. Their lengths are then the singular values.
inline std::vector<double> host_singular_values(std::vector<double> matrix, std::size_t n) {
  auto const dot = [&](double const* a, double const* b) {
    return std::inner_product(a, a + n, b, 0.0);
  };
  for (bool rotated = true; rotated;) {
    rotated = false;
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        double* const a = &matrix[i * n];
        double* const b = &matrix[j * n];
        if (std::abs(dot(a, b)) <= 1e-12 * std::sqrt(dot(a, a) * dot(b, b))) {
          continue;
        }
        double const angle = std::atan(2 * dot(a, b) / (dot(a, a) - dot(b, b))) / 2;
        double const cosine = std::cos(angle);
        double const sine = std::sin(angle);
        for (std::size_t at = 0; at < n; ++at) {
          double const kept = a[at];
          a[at] = cosine * kept + sine * b[at];
          b[at] = cosine * b[at] - sine * kept;
        }
        rotated = true;
      }
    }
  }
  std::vector<double> values;
  for (std::size_t i = 0; i < n; ++i) {
    values.push_back(std::sqrt(dot(&matrix[i * n], &matrix[i * n])));
  }
  std::ranges::sort(values, std::greater{});
  return values;
}

/// In the order of `factors`.
inline std::vector<double> host_values(problem kind, std::vector<float> const& matrix,
                                       std::size_t n) {
  std::vector<double> wide(matrix.begin(), matrix.end());
  if (kind == problem::svd) {
    return host_singular_values(wide, n);
  }
  // Shifted until it is positive definite, its eigenvalues are its singular values.
  double const shift =
      1 + std::sqrt(std::inner_product(wide.begin(), wide.end(), wide.begin(), 0.0));
  for (std::size_t i = 0; i < n; ++i) {
    wide[i * n + i] += shift;
  }
  auto values = host_singular_values(wide, n);
  std::ranges::reverse(values);
  for (auto& value : values) {
    value -= shift;
  }
  return values;
}

/// |matrix vector - scale target|, with `vector` and `target` pointing at n values each.
inline double host_distance(std::vector<float> const& matrix, std::size_t n, float const* vector,
                            double scale, float const* target) {
  double squares = 0.0;
  for (std::size_t i = 0; i < n; ++i) {
    double difference = -scale * target[i];
    for (std::size_t at = 0; at < n; ++at) {
      difference += double{matrix[i * n + at]} * vector[at];
    }
    squares += difference * difference;
  }
  return std::sqrt(squares);
}

}  // namespace perflane::bench::linalg
