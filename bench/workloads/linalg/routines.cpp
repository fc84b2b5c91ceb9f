// cuSOLVER is column-major, so it decomposes the transpose of our matrix: its U holds our right
// vectors and its V our left ones, each of its columns being one of our rows.

#include "workloads/linalg/routines.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "workloads/linalg/gram_svd.hpp"
#include "workloads/linalg/kernels.hpp"

namespace perflane::bench::linalg {
namespace {

constexpr auto real = CUDA_R_32F;
constexpr auto with_vectors = CUSOLVER_EIG_MODE_VECTOR;
constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
constexpr int economy = 1;  // The same as a full SVD, for a square matrix.

// The older interface takes sizes as int, and counts its workspace in floats.
workspace_bytes bytes_of_floats(int count) { return {.device = sizeof(float) * count}; }
float* work_floats(solver_workspace const& work) { return work.device.as<float>().data(); }
int work_count(solver_workspace const& work) {
  return static_cast<int>(work.device.as<float>().size());
}

/// The eigenvectors of A^T A, as a batch of one.
struct gesvda {
  static workspace_bytes workspace(cusolver_context const& library, solver_operands const& x) {
    auto const n = static_cast<int>(x.size);
    auto const stride = x.size * x.size;
    int count = 0;
    PERFLANE_CUDA_CHECK(cusolverDnSgesvdaStridedBatched_bufferSize(
        library.handle(), with_vectors, n, n, n, x.input, n, stride, x.values, n, x.right, n,
        stride, x.left, n, stride, &count, 1));
    return bytes_of_floats(count);
  }

  static void solve(cusolver_context const& library, solver_operands const& x,
                    solver_workspace const& work) {
    auto const n = static_cast<int>(x.size);
    auto const stride = x.size * x.size;
    double* const no_residual = nullptr;
    PERFLANE_CUDA_CHECK(cusolverDnSgesvdaStridedBatched(
        library.handle(), with_vectors, n, n, n, x.input, n, stride, x.values, n, x.right, n,
        stride, x.left, n, stride, work_floats(work), work_count(work), x.status, no_residual, 1));
  }
};

/// Jacobi rotations.
struct gesvdj {
  static workspace_bytes workspace(cusolver_context const& library, solver_operands const& x) {
    auto const n = static_cast<int>(x.size);
    int count = 0;
    PERFLANE_CUDA_CHECK(cusolverDnSgesvdj_bufferSize(library.handle(), with_vectors, economy, n, n,
                                                     x.input, n, x.values, x.right, n, x.left, n,
                                                     &count, library.gesvdj_options()));
    return bytes_of_floats(count);
  }

  static void solve(cusolver_context const& library, solver_operands const& x,
                    solver_workspace const& work) {
    auto const n = static_cast<int>(x.size);
    PERFLANE_CUDA_CHECK(cusolverDnSgesvdj(library.handle(), with_vectors, economy, n, n, x.input, n,
                                          x.values, x.right, n, x.left, n, work_floats(work),
                                          work_count(work), x.status, library.gesvdj_options()));
  }
};

/// Bidiagonal form, then QR iteration.
struct gesvd {
  static workspace_bytes workspace(cusolver_context const& library, solver_operands const& x) {
    auto const n = x.size;
    workspace_bytes bytes;
    PERFLANE_CUDA_CHECK(cusolverDnXgesvd_bufferSize(
        library.handle(), library.options(), 'A', 'A', n, n, real, x.input, n, real, x.values, real,
        x.right, n, real, x.left, n, real, &bytes.device, &bytes.host));
    return bytes;
  }

  static void solve(cusolver_context const& library, solver_operands const& x,
                    solver_workspace const& work) {
    auto const n = x.size;
    PERFLANE_CUDA_CHECK(cusolverDnXgesvd(library.handle(), library.options(), 'A', 'A', n, n, real,
                                         x.input, n, real, x.values, real, x.right, n, real, x.left,
                                         n, real, work.device.data(), work.device.size(),
                                         work.host.data(), work.host.size(), x.status));
    // It alone gives V transposed.
    transpose_in_place({x.left, static_cast<std::size_t>(n * n)}, n, library.stream());
  }
};

/// Tridiagonal form, then divide and conquer.
struct syevd {
  static workspace_bytes workspace(cusolver_context const& library, solver_operands const& x) {
    workspace_bytes bytes;
    PERFLANE_CUDA_CHECK(cusolverDnXsyevd_bufferSize(
        library.handle(), library.options(), with_vectors, lower, x.size, real, x.input, x.size,
        real, x.values, real, &bytes.device, &bytes.host));
    return bytes;
  }

  static void solve(cusolver_context const& library, solver_operands const& x,
                    solver_workspace const& work) {
    PERFLANE_CUDA_CHECK(cusolverDnXsyevd(library.handle(), library.options(), with_vectors, lower,
                                         x.size, real, x.input, x.size, real, x.values, real,
                                         work.device.data(), work.device.size(), work.host.data(),
                                         work.host.size(), x.status));
  }
};

/// Jacobi rotations.
struct syevj {
  static workspace_bytes workspace(cusolver_context const& library, solver_operands const& x) {
    auto const n = static_cast<int>(x.size);
    int count = 0;
    PERFLANE_CUDA_CHECK(cusolverDnSsyevj_bufferSize(library.handle(), with_vectors, lower, n,
                                                    x.input, n, x.values, &count,
                                                    library.syevj_options()));
    return bytes_of_floats(count);
  }

  static void solve(cusolver_context const& library, solver_operands const& x,
                    solver_workspace const& work) {
    auto const n = static_cast<int>(x.size);
    PERFLANE_CUDA_CHECK(cusolverDnSsyevj(library.handle(), with_vectors, lower, n, x.input, n,
                                         x.values, work_floats(work), work_count(work), x.status,
                                         library.syevj_options()));
  }
};

// Jacobi's method is meant for small matrices. gesvda's workspace must be counted in an int, and
// gesvd is reported to give wrong vectors, with no error, from 19,000 on. gesvdp is left out: it
// perturbs a random matrix of 2048 by 17 times what the check allows.
constexpr std::array<routine, 6> all_routines{{
    {"gram", problem::svd, max_decomposition_size, 13, gram_svd_workspace, gram_svd},
    {"gesvda", problem::svd, 10000, 13, gesvda::workspace, gesvda::solve},
    {"gesvdj", problem::svd, 4096, 3, gesvdj::workspace, gesvdj::solve},
    {"gesvd", problem::svd, 16384, 4, gesvd::workspace, gesvd::solve},
    {"syevd", problem::eigen, max_decomposition_size, 5, syevd::workspace, syevd::solve},
    {"syevj", problem::eigen, 4096, 3, syevj::workspace, syevj::solve},
}};

}  // namespace

std::uint64_t routine::workspace_allowance(std::int64_t size) const {
  constexpr std::uint64_t panel_bytes = std::uint64_t{64} << 20U;
  return workspace_matrices * square_bytes(size) + panel_bytes;
}

std::vector<routine> routines_for(problem kind, std::int64_t size) {
  std::vector<routine> found;
  std::ranges::copy_if(all_routines, std::back_inserter(found), [&](routine const& each) {
    return each.kind == kind && size <= each.max_size;
  });
  return found;
}

}  // namespace perflane::bench::linalg
