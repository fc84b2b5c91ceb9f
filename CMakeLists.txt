cmake_minimum_required(VERSION 3.25...4.0)

# An in-source build would overwrite the CTestTestfile.cmake that lets ctest work from the root.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_BINARY_DIR)
  message(FATAL_ERROR "Build in a folder of its own: ./run, or cmake -B build")
endif()

project(perflane VERSION 0.1.0 DESCRIPTION "GPU performance as CTest tests" LANGUAGES CXX)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

include(build_settings)
include(cuda_toolchain)
include(dependencies)
include(cudnn)
include(workers)

enable_testing()
add_subdirectory(src)
add_subdirectory(perf_tests)
add_subdirectory(fixtures)
add_subdirectory(bench)

if(PERFLANE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
