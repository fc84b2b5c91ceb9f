#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <cuda_runtime_api.h>

#include <perflane/workload.hpp>

#include "workloads/linalg/factors.hpp"

namespace perflane::bench::linalg {

/// How far each value and its vectors are from exact, as 2-norms. Small errors for all of them
/// prove a whole decomposition, so no second solver is needed.
struct factor_errors {
  std::vector<float> values;
  std::vector<float> residuals;   ///< |matrix right[j] - values[j] left[j]|
  std::vector<float> right_gram;  ///< |right right[j] - identity[j]|
  std::vector<float> left_gram;   ///< |left left[j] - identity[j]|; empty for eigenvectors.
};

/// The largest error allowed; residuals count relative to the largest value.
[[nodiscard]] double error_limit(std::int64_t size);

/// Measures a decomposition's errors without the libraries under test, in one more matrix of device
/// memory. Waits for the stream.
[[nodiscard]] factor_errors measure_errors(std::span<float> matrix, factors const& result,
                                           cudaStream_t stream);

/// Passes when the values are finite and in order, and every error is within the limit.
[[nodiscard]] output_check check_errors(problem kind, factor_errors const& errors);

}  // namespace perflane::bench::linalg
