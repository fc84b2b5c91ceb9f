# The installed package and FetchContent, as a user meets them. Each test_* function is one test.

# Here only so that our warnings and clang-tidy see the sources of those other projects.
set(example "${PROJECT_SOURCE_DIR}/examples/saxpy")
add_library(user_sources OBJECT "${example}/saxpy.cpp" "${example}/saxpy_bench.cpp" user/patterns/fill.cpp)
target_link_libraries(user_sources PRIVATE perflane::host_fixtures benchmark::benchmark)
if(PERFLANE_HAVE_CUDA)
  target_sources(user_sources PRIVATE "${example}/saxpy_workload.cpp")
  target_link_libraries(user_sources PRIVATE perflane::cuda_fixtures)
endif()
perflane_apply_settings(user_sources TEST)

# Other projects' builds would need the sanitizers' flags, or an emulator.
if(PERFLANE_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

set(environment "package_build=${PROJECT_BINARY_DIR}" "package_version=${PROJECT_VERSION}"
                "CMAKE_GENERATOR=${CMAKE_GENERATOR}" "CXX=${CMAKE_CXX_COMPILER}"
                "package_ccache=${PERFLANE_CCACHE}" "package_build_type=${CMAKE_BUILD_TYPE}"
                "package_werror=${PERFLANE_WERROR}")
if(PERFLANE_HAVE_CUDA)
  list(APPEND environment "package_nvcc=${CMAKE_CUDA_COMPILER}")
endif()
foreach(topic IN ITEMS installed add_tests fetched)
  perflane_add_shell_tests(package ${topic} tests)
  # COST starts them first, since they are long and most must take turns.
  set_tests_properties(${tests} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1800 COST 60)
  if(NOT topic STREQUAL fetched)
    # Installing writes a manifest into the build folder.
    set_tests_properties(${tests} PROPERTIES RESOURCE_LOCK install_manifest)
  endif()
endforeach()
