if(NOT PERFLANE_HAVE_CUDA)
  perflane_declare_unbuilt(gemm WORKLOADS gemm NEEDS "the CUDA Toolkit")
  return()
endif()

add_library(perflane_gemm_workloads OBJECT
  checked_gemm.cpp gemm.cpp precision.cpp reference.cu shapes.cpp)
target_link_libraries(perflane_gemm_workloads PUBLIC perflane_cublaslt)
perflane_apply_settings(perflane_gemm_workloads)

perflane_add_worker(gemm LIBRARIES perflane_gemm_workloads)
