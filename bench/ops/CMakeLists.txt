# The operator interface, with the back ends that need no GPU.
add_library(perflane_ops STATIC
  agreement.cpp backend.cpp context.cpp operand_maker.cpp quantisation.cpp tensor.cpp
  dry/decoding.cpp dry/experts.cpp dry/operators.cpp dry/training.cpp
  reference/decoding.cpp reference/experts.cpp reference/memory.cpp reference/norms.cpp
  reference/pointwise.cpp reference/products.cpp reference/training.cpp
  reference/training_attention.cpp reference/training_weights.cpp)
target_link_libraries(perflane_ops PUBLIC perflane_bench)
perflane_apply_settings(perflane_ops)
if(PERFLANE_SANITIZE)
  # Unoptimised and checked, the reference back end takes minutes for each tiny model.
  target_compile_options(perflane_ops PRIVATE -O2)
endif()

if(PERFLANE_HAVE_CUDA)
  add_library(perflane_cublaslt STATIC
    cublaslt/context.cpp cublaslt/matmul.cpp cuda/graph_capture.cpp cuda/plan_choice.cpp)
  target_link_libraries(perflane_cublaslt PUBLIC perflane_bench perflane::cuda_fixtures CUDA::cublasLt
                                          PRIVATE perflane_candidate_screening)
  perflane_apply_settings(perflane_cublaslt)
endif()

if(PERFLANE_HAVE_CUDNN)
  add_library(perflane_cuda_ops STATIC
    cuda/cuda_backend.cpp cuda/library_plans.cpp cuda/training.cpp cudnn/graph.cpp)
  perflane_add_kernels(perflane_cuda_ops
    cuda/activation.cu cuda/adamw.cu cuda/argmax_sample.cu cuda/cached_attention.cu cuda/cast.cu
    cuda/copy.cu cuda/cross_entropy.cu cuda/expert_linear.cu cuda/flash_attention.cu
    cuda/fused_linear.cu cuda/gather.cu cuda/glu.cu cuda/group_norm.cu cuda/grouped_gemm.cu
    cuda/norm.cu cuda/norm_backward.cu cuda/quantise.cu cuda/rope.cu cuda/route.cu cuda/softmax.cu
    cuda/sum_rows.cu cuda/summarise.cu cuda/tiled_attention.cu cuda/weighted_sum.cu)
  target_link_libraries(perflane_cuda_ops PUBLIC perflane_ops perflane_cublaslt PRIVATE perflane::cudnn)
  target_compile_definitions(perflane_cuda_ops PUBLIC PERFLANE_HAVE_CUDNN)
  perflane_apply_settings(perflane_cuda_ops)
  # Its code only plans and launches, so a shorter compile is worth more than optimising it.
  set_source_files_properties(cudnn/graph.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)
endif()

# Opens the back end that a config names.
add_library(perflane_backend_choice STATIC backend_choice.cpp)
target_link_libraries(perflane_backend_choice PUBLIC perflane_ops)
perflane_apply_settings(perflane_backend_choice)
if(PERFLANE_HAVE_CUDNN)
  target_link_libraries(perflane_backend_choice PUBLIC perflane_cuda_ops)
else()
  # Models are still built, for the reference back end, and say themselves what a GPU config needs.
  target_compile_definitions(perflane_backend_choice PRIVATE
    PERFLANE_CUDNN_NEEDS="${PERFLANE_CUDNN_NEEDS}")
endif()
