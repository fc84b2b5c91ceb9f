#include "workloads/linalg/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <fmt/format.h>

#include <perflane/checks.hpp>
#include <perflane/cuda/buffer.hpp>

#include "workloads/gemm/reference.hpp"
#include "workloads/linalg/kernels.hpp"

namespace perflane::bench::linalg {
namespace {

output_check judge_values(problem kind, std::vector<float> const& values) {
  auto const fault = [&](auto at, char const* what) {
    return output_check{false, fmt::format("value {} {}", at - values.begin(), what)};
  };
  auto const unwritten =
      std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (unwritten != values.end()) {
    return fault(unwritten, "is unwritten or not finite");
  }
  auto const misplaced = kind == problem::svd ? std::ranges::is_sorted_until(values, std::greater{})
                                              : std::ranges::is_sorted_until(values);
  if (misplaced != values.end()) {
    return fault(misplaced, "is out of order");
  }
  if (kind == problem::svd && values.back() < 0) {
    return fault(values.end() - 1, "is negative");
  }
  return {true, fmt::format("all {} are in order, from {:.6g} to {:.6g}", values.size(),
                            values.front(), values.back())};
}

output_check check_distances(std::vector<float> const& distances, double scale) {
  double const limit = error_limit(std::ssize(distances));
  auto const too_far = [&](float distance) { return !(distance <= limit * scale); };  // Or a NaN.
  auto const first = std::ranges::find_if(distances, too_far);
  if (first == distances.end()) {
    return {true, fmt::format("at most {:.2g} (limit {:.2g})", std::ranges::max(distances) / scale,
                              limit)};
  }
  return {false, fmt::format("{} of {} vectors are past the limit of {:.2g}, first {} with {:.2g}",
                             std::ranges::count_if(distances, too_far), distances.size(), limit,
                             first - distances.begin(), *first / scale)};
}

}  // namespace

double error_limit(std::int64_t size) {
  // LAPACK's tests allow 30 n epsilon, which at 20,000 would pass an error of 7%. Roundings add up
  // as a random walk, so we take the root of n.
  return 30.0 * std::sqrt(static_cast<double>(size)) * std::numeric_limits<float>::epsilon();
}

factor_errors measure_errors(std::span<float> matrix, factors const& result, cudaStream_t stream) {
  buffer const product{memory_kind::device, matrix.size_bytes()};
  buffer const distances{memory_kind::device, result.values.size_bytes()};
  auto const multiply = [&](std::span<float> vectors, std::span<float> by) {
    reference_matmul({std::as_writable_bytes(vectors)}, {std::as_writable_bytes(by)}, result.size,
                     product.as<float>(), stream);
    return product.as<float>();
  };
  auto const gram_errors = [&](std::span<float> vectors) {
    distances_from_identity(multiply(vectors, vectors), distances.as<float>(), stream);
    return read_back<float>(distances.bytes(), stream);
  };

  factor_errors errors{.values = read_back<float>(std::as_bytes(result.values), stream)};
  distances_from_scaled(multiply(result.right, matrix), result.values, result.left,
                        distances.as<float>(), stream);
  errors.residuals = read_back<float>(distances.bytes(), stream);
  errors.right_gram = gram_errors(result.right);
  if (result.kind == problem::svd) {
    errors.left_gram = gram_errors(result.left);
  }
  return errors;
}

output_check check_errors(problem kind, factor_errors const& errors) {
  // The matrix's 2-norm, since the values are sorted or else fail first.
  double const norm = std::max({std::abs(errors.values.front()), std::abs(errors.values.back()),
                                std::numeric_limits<float>::min()});
  std::vector<named_check> parts{{"values", judge_values(kind, errors.values)},
                                 {"residual", check_distances(errors.residuals, norm)}};
  if (kind == problem::svd) {
    parts.push_back({"left orthogonality", check_distances(errors.left_gram, 1.0)});
    parts.push_back({"right orthogonality", check_distances(errors.right_gram, 1.0)});
  } else {
    parts.push_back({"orthogonality", check_distances(errors.right_gram, 1.0)});
  }
  return combine(parts);
}

}  // namespace perflane::bench::linalg
