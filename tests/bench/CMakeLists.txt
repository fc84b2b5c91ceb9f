perflane_add_test_program(bench SOURCES host_memory_test.cpp LIBRARIES perflane_memory_workloads)

if(PERFLANE_HAVE_CUDA)
  target_sources(bench_tests PRIVATE gemm_test.cpp gpu_memory_test.cpp)
  target_link_libraries(bench_tests PRIVATE perflane_gemm_workloads)
endif()
