# What all of bench/ builds with. A family's workloads form an OBJECT library, which its worker and
# the tests both link: from a static one the linker would drop their registrations.
add_library(perflane_bench INTERFACE)
target_include_directories(perflane_bench INTERFACE .)
target_link_libraries(perflane_bench INTERFACE perflane::host_fixtures fmt::fmt)

add_subdirectory(ops)
add_subdirectory(models)
if(PERFLANE_HAVE_CUDA)
  add_subdirectory(probe)
else()
  file(REMOVE "${PERFLANE_WORKER_DIR}/perflane-probe")
endif()
add_subdirectory(gemm)
add_subdirectory(memory)
add_subdirectory(wan)
if(PERFLANE_HAVE_CUDNN)
  add_subdirectory(peers)
endif()
