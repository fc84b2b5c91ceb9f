#pragma once

#include <cstddef>
#include <span>

#include <perflane/cuda/data.hpp>

namespace perflane::bench {

/// Queues y[m, n] = x[m, k] w[n, k]^T in plain FP32, with no tensor core and no library.
void reference_matmul(typed_span x, typed_span w, std::size_t k, std::span<float> y,
                      cudaStream_t stream);

}  // namespace perflane::bench
