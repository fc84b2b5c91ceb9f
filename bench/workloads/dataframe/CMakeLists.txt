if(NOT PERFLANE_HAVE_CUDA)
  perflane_declare_unbuilt(dataframe WORKLOADS filter group-by join sort NEEDS "the CUDA Toolkit")
  return()
endif()

add_library(perflane_dataframe_workloads OBJECT
  checks.cpp context.cpp table_workload.cpp workloads.cpp)
perflane_add_kernels(perflane_dataframe_workloads
  filter.cu group_by.cu invariants.cu join.cu rows.cu seeded_tables.cu sort.cu)
target_link_libraries(perflane_dataframe_workloads PUBLIC perflane_bench perflane::cuda_fixtures)
target_compile_options(perflane_dataframe_workloads PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
perflane_apply_settings(perflane_dataframe_workloads)

perflane_add_worker(dataframe LIBRARIES perflane_dataframe_workloads)
