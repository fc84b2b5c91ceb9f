#pragma once

// Programmatic dependent launch (PDL). A decoding step is hundreds of kernels of a few microseconds
// each. From compute capability 9.0, a kernel can be put on the GPU while the one before it still
// runs, which hides the time of the launch.

#include <perflane/cuda/kernel.cuh>

namespace perflane::ops::kernels {

/// Waits for the kernels before this one, and lets the next one start, as far as its own wait. A
/// kernel that launch_pdl starts must call this in every thread, before it reads or writes global
/// memory and before it returns.
__device__ inline void pdl_wait() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
}

/// Prefetches into the L2 cache. It is only a hint, and so is allowed before pdl_wait.
__device__ inline void prefetch(void const* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

/// Prefetches whole 16-byte pieces likewise, on the GPUs that have PDL.
__device__ inline void prefetch([[maybe_unused]] void const* address,
                                [[maybe_unused]] unsigned bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(address)),
      "r"(bytes));
#endif
}

struct launch_size {
  dim3 grid, block;
  std::size_t shared_bytes = 0;
};

/// Launches a kernel that calls pdl_wait, with PDL where its code supports that.
template <typename... Parameters, typename... Arguments>
void launch_pdl(void (*kernel)(Parameters...), launch_size size, cudaStream_t stream,
                Arguments... arguments) {
  // What counts is the code and not the GPU: older PTX has no wait in it, wherever it runs.
  cudaFuncAttributes code{};
  PERFLANE_CUDA_CHECK(cudaFuncGetAttributes(&code, kernel));
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t const config{size.grid, size.block, size.shared_bytes,
                                  stream,    &early,     code.ptxVersion >= 90 ? 1U : 0U};
  PERFLANE_CUDA_CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

template <typename... Parameters, typename... Arguments>
void launch_pdl(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
                Arguments... arguments) {
  launch_pdl(kernel, launch_size{grid, block}, stream, arguments...);
}

}  // namespace perflane::ops::kernels
