# What any workload needs that times files on a drive.
add_library(perflane_drive STATIC drive.cpp page_buffer.cpp scratch_file.cpp test_folder.cpp)
target_link_libraries(perflane_drive PUBLIC perflane_bench perflane_support)
perflane_apply_settings(perflane_drive)

add_library(perflane_storage_workloads OBJECT
  checkpoint.cpp file_contents.cpp fio.cpp fio_jobs.cpp fio_options.cpp fio_sections.cpp
  fio_values.cpp io.cpp job_io.cpp job_metrics.cpp job_runner.cpp job_workload.cpp
  latency_histogram.cpp model_load.cpp request_order.cpp thread_engine.cpp)
target_link_libraries(perflane_storage_workloads PUBLIC perflane_drive perflane_thread_pool)

if(TARGET liburing::liburing)
  target_sources(perflane_storage_workloads PRIVATE uring_engine.cpp)
  target_link_libraries(perflane_storage_workloads PUBLIC liburing::liburing)
  # Its headers define macros with common names.
  set_source_files_properties(uring_engine.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
  target_sources(perflane_storage_workloads PRIVATE uring_absent.cpp)
endif()

set_source_files_properties(model_load.cpp PROPERTIES
  COMPILE_DEFINITIONS PERFLANE_STORAGE_CUDA=$<IF:$<BOOL:${PERFLANE_HAVE_CUDA}>,true,false>)
if(PERFLANE_HAVE_CUDA)
  target_sources(perflane_storage_workloads PRIVATE gpu_memory.cpp)
  target_link_libraries(perflane_storage_workloads PUBLIC perflane::cuda_fixtures)
endif()

perflane_apply_settings(perflane_storage_workloads)
perflane_add_worker(storage LIBRARIES perflane_storage_workloads)
