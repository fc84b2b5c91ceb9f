#pragma once

#include <cstdint>
#include <span>

#include <perflane/cuda/buffer.hpp>
#include <perflane/workload.hpp>

#include "workloads/linalg/routines.hpp"

namespace perflane::bench::linalg {

/// A seeded matrix, with all the memory that one routine needs to decompose it.
class decomposition {
 public:
  /// Seeds the matrix and poisons the output. The context must outlive this object.
  decomposition(cusolver_context const& library, routine const& how, std::int64_t size);

  /// An upper bound on the device memory, which includes what `check_output` takes for a moment.
  /// Needs no GPU.
  [[nodiscard]] static std::uint64_t device_bytes(routine const& how, std::int64_t size);

  /// Copies the matrix, since the routines overwrite theirs, and decomposes the copy.
  void solve() const;

  void poison_output() const;
  [[nodiscard]] output_check check_output() const;

  [[nodiscard]] std::span<float> matrix() const noexcept { return matrix_.as<float>(); }
  [[nodiscard]] factors result() const noexcept;

  /// Device memory in use while it solves.
  [[nodiscard]] std::uint64_t held_bytes() const noexcept;

 private:
  [[nodiscard]] solver_operands operands() const noexcept;

  cusolver_context const* library_;
  routine how_;
  std::int64_t size_;
  buffer matrix_;
  buffer input_;
  buffer values_;
  buffer left_;   // Empty for eigenvectors, which replace the input.
  buffer right_;  // Empty for eigenvectors too.
  buffer status_;
  solver_workspace workspace_;
};

}  // namespace perflane::bench::linalg
