add_library(perflane_ops STATIC cublaslt/context.cpp cublaslt/matmul.cpp)
target_link_libraries(perflane_ops PUBLIC perflane_bench perflane::cuda_fixtures CUDA::cublasLt)
perflane_apply_settings(perflane_ops)
