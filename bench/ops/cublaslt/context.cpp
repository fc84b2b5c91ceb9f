#include "ops/cublaslt/context.hpp"

#include <fmt/format.h>

namespace perflane {

void throw_on_failure(cublasStatus_t status, char const* call, char const* file, int line) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw cuda_error{call, cublasLtGetStatusName(status), cublasLtGetStatusString(status), file,
                     line};
  }
}

namespace ops {

std::string cublaslt_version() {
  auto const version = cublasLtGetVersion();
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

cublaslt_context::cublaslt_context(cudaStream_t stream)
    : stream_{stream}, workspace_{memory_kind::device, workspace_bytes} {
  cublasLtHandle_t handle = nullptr;
  PERFLANE_CUDA_CHECK(cublasLtCreate(&handle));
  handle_.reset(handle);
}

}  // namespace ops
}  // namespace perflane
