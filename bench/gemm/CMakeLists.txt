if(NOT PERFLANE_HAVE_CUDA)
  perflane_declare_unbuilt(gemm WORKLOADS dit-gemm gemm NEEDS "the CUDA Toolkit")
  return()
endif()

add_library(perflane_gemm_workloads OBJECT
  checked_gemm.cpp dit_gemm.cpp gemm.cpp gemm_workload.cpp precision.cpp reference.cu)
target_link_libraries(perflane_gemm_workloads PUBLIC perflane_ops)
perflane_apply_settings(perflane_gemm_workloads)

perflane_add_worker(gemm LIBRARIES perflane_gemm_workloads)
