#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <perflane/cuda/buffer.hpp>
#include <perflane/workload.hpp>

#include "ops/cublaslt/matmul.hpp"
#include "workloads/gemm/precision.hpp"

namespace perflane::bench {

/// A matmul with its seeded inputs, its output, and a reference for every element of that output.
class checked_gemm {
 public:
  /// Makes the inputs and the reference, and poisons the output. The context must outlive this
  /// object.
  checked_gemm(ops::cublaslt_context const& context, precision const& format,
               ops::matmul_shape shape);

  [[nodiscard]] static std::uint64_t device_bytes(precision const& format, ops::matmul_shape shape);

  void tune(gpu_timer& timer, plan_cache const& cache) { matmul_.tune(operands(), timer, cache); }
  void launch() const { matmul_.launch(operands()); }
  void poison_output() const { poison(output(), stream_); }

  /// Compares the output with the reference, within the tolerance of the precision `claimed`.
  [[nodiscard]] output_check check_output(precision const& claimed) const;

  [[nodiscard]] std::span<std::byte> output() const noexcept { return y_.bytes(); }
  [[nodiscard]] std::string const& plan() const noexcept { return matmul_.plan(); }

 private:
  [[nodiscard]] ops::matmul_operands operands() const { return {x_.data(), w_.data(), y_.data()}; }

  cudaStream_t stream_;
  std::int64_t k_;
  dtype output_type_;
  buffer x_;          // [m, k]
  buffer w_;          // [n, k]
  buffer y_;          // [m, n]
  buffer reference_;  // [m, n], FP32
  ops::matmul matmul_;
};

}  // namespace perflane::bench
