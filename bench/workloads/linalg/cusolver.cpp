#include "workloads/linalg/cusolver.hpp"

#include <string_view>

#include <fmt/format.h>

#include "ops/cublaslt/context.hpp"

namespace perflane {
namespace {

/// The text of a status, for which cuSOLVER has no function.
char const* cusolver_status_text(cusolverStatus_t status) {
  switch (status) {
    case CUSOLVER_STATUS_NOT_INITIALIZED:
      return "the library could not start";
    case CUSOLVER_STATUS_ALLOC_FAILED:
      return "out of memory";
    case CUSOLVER_STATUS_INVALID_VALUE:
      return "an invalid argument, or a matrix too large for this version";
    case CUSOLVER_STATUS_ARCH_MISMATCH:
    case CUSOLVER_STATUS_NOT_SUPPORTED:
      return "not supported on this GPU";
    case CUSOLVER_STATUS_EXECUTION_FAILED:
      return "a kernel failed";
    case CUSOLVER_STATUS_INTERNAL_ERROR:
      return "an internal error";
    default:
      return "see cusolver_common.h";
  }
}

}  // namespace

void throw_on_failure(cusolverStatus_t status, char const* call, char const* file, int line) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    std::string_view const text{call};  // Twenty arguments would bury the cause.
    throw cusolver_error{text.substr(0, text.find('(')),
                         fmt::format("cuSOLVER status {}", static_cast<int>(status)),
                         cusolver_status_text(status), file, line};
  }
}

namespace bench::linalg {
namespace {

template <typename Status, typename Handle>
Handle created_by(Status (*create_library_object)(Handle*)) {
  Handle handle = nullptr;
  PERFLANE_CUDA_CHECK(create_library_object(&handle));
  return handle;
}

}  // namespace

std::string cusolver_version() {
  auto const part = [](libraryPropertyType which) {
    int value = 0;
    PERFLANE_CUDA_CHECK(cusolverGetProperty(which, &value));
    return value;
  };
  return fmt::format("{}.{}.{}", part(MAJOR_VERSION), part(MINOR_VERSION), part(PATCH_LEVEL));
}

cusolver_context::cusolver_context(cudaStream_t stream)
    : stream_{stream},
      handle_{created_by(cusolverDnCreate)},
      options_{created_by(cusolverDnCreateParams)},
      gesvdj_options_{created_by(cusolverDnCreateGesvdjInfo)},
      syevj_options_{created_by(cusolverDnCreateSyevjInfo)},
      blas_{created_by(cublasCreate)} {
  PERFLANE_CUDA_CHECK(cublasSetStream(blas(), stream));
  PERFLANE_CUDA_CHECK(cusolverDnSetStream(handle(), stream));
}

}  // namespace bench::linalg
}  // namespace perflane
