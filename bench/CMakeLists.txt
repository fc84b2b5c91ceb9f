# The include path and libraries that all of bench/ builds with.
add_library(perflane_bench INTERFACE)
target_include_directories(perflane_bench INTERFACE .)
target_link_libraries(perflane_bench INTERFACE perflane::host_fixtures fmt::fmt)

# Each folder uses only those before it.
add_subdirectory(common)
add_subdirectory(ops)
add_subdirectory(comm)
add_subdirectory(models)
add_subdirectory(workloads)

if(PERFLANE_HAVE_CUDA)
  add_subdirectory(probe)
else()
  file(REMOVE "${PERFLANE_WORKER_DIR}/perflane-probe")
endif()
