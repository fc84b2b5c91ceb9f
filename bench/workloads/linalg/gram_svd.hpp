#pragma once

// An SVD from the eigenvectors of A^T A. That squares the condition number, so it is done in FP64.
// cuSOLVER's gesvda does the same, but cannot count the workspace of the largest matrices.

#include "workloads/linalg/routines.hpp"

namespace perflane::bench::linalg {

[[nodiscard]] workspace_bytes gram_svd_workspace(cusolver_context const& library,
                                                 solver_operands const& x);

void gram_svd(cusolver_context const& library, solver_operands const& x,
              solver_workspace const& work);

}  // namespace perflane::bench::linalg
