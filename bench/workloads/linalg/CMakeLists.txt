if(NOT PERFLANE_HAVE_CUDA OR NOT TARGET CUDA::cusolver)
  perflane_declare_unbuilt(linalg WORKLOADS matrix-product svd eigen
                           NEEDS "the CUDA Toolkit with cuSOLVER")
  return()
endif()

add_library(perflane_linalg_workloads OBJECT
  accuracy.cpp cusolver.cpp decomposition.cpp decomposition_workloads.cpp gram_svd.cpp
  matrix_job.cpp product.cpp routine_choice.cpp routines.cpp)
perflane_add_kernels(perflane_linalg_workloads cast.cu row_distance.cu transpose.cu)
target_link_libraries(perflane_linalg_workloads
  PUBLIC perflane_checked_gemm CUDA::cublas CUDA::cusolver)
perflane_apply_settings(perflane_linalg_workloads)

perflane_add_worker(linalg LIBRARIES perflane_linalg_workloads)
