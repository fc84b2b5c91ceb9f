add_library(perflane_collectives STATIC collective_workload.cpp patterns.cpp)
target_link_libraries(perflane_collectives PUBLIC perflane_comm)
perflane_apply_settings(perflane_collectives)

set(nccl_workloads nccl-all-reduce nccl-all-to-all)
if(NOT PERFLANE_HAVE_CUDA)
  perflane_declare_unbuilt(collective WORKLOADS peer-copy ${nccl_workloads}
                           NEEDS "${PERFLANE_NCCL_NEEDS}")
  return()
endif()

add_library(perflane_collective_workloads OBJECT gpu_pair.cpp peer_copy.cpp)
target_link_libraries(perflane_collective_workloads PUBLIC perflane_collectives perflane_gpu_comm)
perflane_apply_settings(perflane_collective_workloads)

perflane_add_worker(collective LIBRARIES perflane_collective_workloads)

if(PERFLANE_HAVE_NCCL)
  target_sources(perflane_collective_workloads PRIVATE nccl_collectives.cpp)
else()
  perflane_declare_unbuilt(collective WORKLOADS ${nccl_workloads} NEEDS "${PERFLANE_NCCL_NEEDS}"
                           LIBRARY nccl)
endif()
