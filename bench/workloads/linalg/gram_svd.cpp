#include "workloads/linalg/gram_svd.hpp"

#include <algorithm>

#include "ops/cublaslt/context.hpp"
#include "workloads/linalg/kernels.hpp"

namespace perflane::bench::linalg {
namespace {

/// Where each part starts in the workspace, in doubles. The FP64 matrix comes first.
struct gram_layout {
  explicit gram_layout(std::size_t n)
      : gram{aligned(n * n)}, eigenvalues{2 * gram}, scratch{eigenvalues + aligned(n)} {}

  std::size_t gram;
  std::size_t eigenvalues;
  std::size_t scratch;  ///< The eigensolver's, and then the product A V.

 private:
  static std::size_t aligned(std::size_t doubles) { return (doubles + 31) / 32 * 32; }
};

}  // namespace

workspace_bytes gram_svd_workspace(cusolver_context const& library, solver_operands const& x) {
  auto const n = static_cast<std::size_t>(x.size);
  workspace_bytes bytes;
  PERFLANE_CUDA_CHECK(cusolverDnXsyevd_bufferSize(
      library.handle(), library.options(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, x.size,
      CUDA_R_64F, x.input, x.size, CUDA_R_64F, x.values, CUDA_R_64F, &bytes.device, &bytes.host));
  bytes.device =
      gram_layout{n}.scratch * sizeof(double) + std::max(bytes.device, n * n * sizeof(double));
  return bytes;
}

void gram_svd(cusolver_context const& library, solver_operands const& x,
              solver_workspace const& work) {
  auto const size = static_cast<std::size_t>(x.size);
  auto const n = static_cast<int>(size);
  gram_layout const at{size};
  auto* const matrix = work.device.as<double>().data();
  auto* const gram = matrix + at.gram;
  auto* const eigenvalues = matrix + at.eigenvalues;
  auto* const scratch = matrix + at.scratch;
  double const one = 1;
  double const minus_one = -1;
  double const zero = 0;

  widen({x.input, size * size}, matrix, library.stream());
  // Negated, so that ascending eigenvalues are descending singular values.
  PERFLANE_CUDA_CHECK(cublasDsyrk(library.blas(), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, n, n,
                                  &minus_one, matrix, n, &zero, gram, n));
  PERFLANE_CUDA_CHECK(cusolverDnXsyevd(library.handle(), library.options(),
                                       CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n,
                                       CUDA_R_64F, gram, n, CUDA_R_64F, eigenvalues, CUDA_R_64F,
                                       scratch, work.device.size() - at.scratch * sizeof(double),
                                       work.host.data(), work.host.size(), x.status));
  PERFLANE_CUDA_CHECK(cublasDgemm(library.blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, matrix,
                                  n, gram, n, &zero, scratch, n));
  // The singular values are the lengths of A V: the smallest eigenvalue can be too inexact to
  // give its own. The libraries are column-major, so their U holds our right vectors.
  round_factors({.images = scratch, .vectors = gram}, {x.values, size}, x.right, x.left,
                library.stream());
}

}  // namespace perflane::bench::linalg
