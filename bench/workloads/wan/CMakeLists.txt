# What Cosmos's workload shares with Wan's.
add_library(perflane_video_workload STATIC stage_comparison.cpp video_job.cpp video_workload.cpp)
target_link_libraries(perflane_video_workload PUBLIC perflane_backend_choice perflane_models
                                                     perflane_picture perflane_text)
perflane_apply_settings(perflane_video_workload)

add_library(perflane_wan_workloads OBJECT
  parallelism.cpp rank_backends.cpp small_check.cpp split_denoising.cpp video.cpp video_settings.cpp)
target_link_libraries(perflane_wan_workloads PUBLIC perflane_video_workload)
target_compile_definitions(perflane_wan_workloads PRIVATE PERFLANE_NCCL_NEEDS="${PERFLANE_NCCL_NEEDS}")
perflane_apply_settings(perflane_wan_workloads)

perflane_add_worker(wan LIBRARIES perflane_wan_workloads)

if(PERFLANE_HAVE_CUDNN)
  target_sources(perflane_wan_workloads PRIVATE kernel.cpp kernel_cases.cpp)
  target_link_libraries(perflane_wan_workloads PUBLIC perflane_gpu_comm)
else()
  perflane_declare_unbuilt(wan WORKLOADS wan-kernel NEEDS "${PERFLANE_CUDNN_NEEDS}" LIBRARY cudnn)
endif()
