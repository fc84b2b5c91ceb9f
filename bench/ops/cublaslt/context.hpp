#pragma once

#include <cstddef>
#include <span>
#include <string>

#include <cublasLt.h>

#include <perflane/cuda/buffer.hpp>
#include <perflane/cuda/error.hpp>
#include <perflane/cuda/stream.hpp>

namespace perflane {

/// Lets PERFLANE_CUDA_CHECK take cuBLASLt calls.
void throw_on_failure(cublasStatus_t status, char const* call, char const* file, int line);

namespace ops {

/// The version of the cuBLASLt that was loaded, such as "13.1.0". Needs no GPU.
[[nodiscard]] std::string cublaslt_version();

/// What the matmuls of one stream share: the library's handle and its scratch memory.
class cublaslt_context {
 public:
  /// The size of the scratch memory, as cuBLAS recommends it from Hopper on.
  static constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;

  /// The stream must outlive the context.
  explicit cublaslt_context(cudaStream_t stream);

  [[nodiscard]] cublasLtHandle_t handle() const noexcept { return handle_.get(); }
  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }
  [[nodiscard]] std::span<std::byte> workspace() const noexcept { return workspace_.bytes(); }

 private:
  cudaStream_t stream_;
  buffer workspace_;
  unique_handle<cublasLtHandle_t, cublasLtDestroy> handle_;
};

}  // namespace ops
}  // namespace perflane
