add_library(perflane_memory_workloads OBJECT host_copy.cpp host_triad.cpp triad.cpp)
target_link_libraries(perflane_memory_workloads PUBLIC perflane_thread_pool)
perflane_apply_settings(perflane_memory_workloads)

perflane_add_worker(memory LIBRARIES perflane_memory_workloads)

if(PERFLANE_HAVE_CUDA)
  target_sources(perflane_memory_workloads PRIVATE
    device_copy.cpp device_triad.cpp host_link.cpp latency.cpp transfer.cpp)
  perflane_add_kernels(perflane_memory_workloads copy.cu increment.cu triad.cu)
  target_link_libraries(perflane_memory_workloads PUBLIC perflane::cuda_fixtures)
else()
  perflane_declare_unbuilt(memory WORKLOADS device-copy device-triad latency transfer
                           NEEDS "the CUDA Toolkit")
endif()
