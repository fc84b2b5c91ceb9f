#pragma once

#include <string>

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <perflane/cuda/error.hpp>
#include <perflane/cuda/stream.hpp>

namespace perflane {

class cusolver_error : public cuda_error {
 public:
  using cuda_error::cuda_error;
};

/// Lets PERFLANE_CUDA_CHECK take cuSOLVER calls. Throws cusolver_error.
void throw_on_failure(cusolverStatus_t status, char const* call, char const* file, int line);

namespace bench::linalg {

/// The version of the cuSOLVER that was loaded, such as "12.0.4". Needs no GPU.
[[nodiscard]] std::string cusolver_version();

/// The handles of cuSOLVER and cuBLAS for one stream, and option objects left at their defaults.
class cusolver_context {
 public:
  /// The stream must outlive the context.
  explicit cusolver_context(cudaStream_t stream);

  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] cusolverDnHandle_t handle() const noexcept { return handle_.get(); }
  [[nodiscard]] cublasHandle_t blas() const noexcept { return blas_.get(); }
  [[nodiscard]] cusolverDnParams_t options() const noexcept { return options_.get(); }
  [[nodiscard]] gesvdjInfo_t gesvdj_options() const noexcept { return gesvdj_options_.get(); }
  [[nodiscard]] syevjInfo_t syevj_options() const noexcept { return syevj_options_.get(); }

 private:
  cudaStream_t stream_;
  unique_handle<cusolverDnHandle_t, cusolverDnDestroy> handle_;
  unique_handle<cusolverDnParams_t, cusolverDnDestroyParams> options_;
  unique_handle<gesvdjInfo_t, cusolverDnDestroyGesvdjInfo> gesvdj_options_;
  unique_handle<syevjInfo_t, cusolverDnDestroySyevjInfo> syevj_options_;
  unique_handle<cublasHandle_t, cublasDestroy> blas_;
};

}  // namespace bench::linalg
}  // namespace perflane
