#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <perflane/cuda/buffer.hpp>

#include "workloads/linalg/cusolver.hpp"
#include "workloads/linalg/factors.hpp"

namespace perflane::bench::linalg {

/// The largest matrix to decompose. From about here cuSOLVER refuses its eigensolver, on which its
/// largest SVD rests too.
inline constexpr std::int64_t max_decomposition_size = 23000;

/// A routine's operands in device memory, laid out as in `factors`.
struct solver_operands {
  std::int64_t size = 0;
  float* input = nullptr;  ///< Overwritten; by the eigenvectors, if there are any.
  float* values = nullptr;
  float* left = nullptr;   ///< SVD only.
  float* right = nullptr;  ///< SVD only.
  int* status = nullptr;   ///< LAPACK's `info`: 0 on success.
};

struct workspace_bytes {
  std::size_t device = 0;
  std::size_t host = 0;
};

struct solver_workspace {
  explicit solver_workspace(workspace_bytes bytes)
      : device{memory_kind::device, bytes.device}, host{memory_kind::pageable, bytes.host} {}

  buffer device;
  buffer host;
};

/// One way to find all values and vectors of a square FP32 matrix.
struct routine {
  std::string_view name;
  problem kind = problem::svd;
  std::int64_t max_size = 0;
  int workspace_matrices = 0;  ///< See workspace_allowance.
  workspace_bytes (*workspace)(cusolver_context const&, solver_operands const&) = nullptr;
  /// Decomposes the input. It may wait for the GPU.
  void (*solve)(cusolver_context const&, solver_operands const&, solver_workspace const&) = nullptr;

  /// An upper bound on the device workspace. The library tells the real size only on a GPU.
  [[nodiscard]] std::uint64_t workspace_allowance(std::int64_t size) const;
};

/// The routines that take this size, with the one to prefer in a tie first.
[[nodiscard]] std::vector<routine> routines_for(problem kind, std::int64_t size);

}  // namespace perflane::bench::linalg
