cmake_minimum_required(VERSION 3.25...4.0)

# An in-source build would overwrite the CTestTestfile.cmake that lets ctest work from the root.
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  message(FATAL_ERROR "Build in a folder of its own: ./run, or cmake -B build")
endif()

project(perflane VERSION 0.1.0 DESCRIPTION "GPU performance as CTest tests" LANGUAGES CXX)
# First, since a project that fetches this one may have modules of the same names.
list(PREPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

include(build_settings)
include(cuda_toolchain)
include(dependencies)
include(target_settings)
include(workers)

if(PROJECT_IS_TOP_LEVEL)
  enable_testing()
endif()
add_subdirectory(src)
add_subdirectory(perf_tests)

if(NOT PROJECT_IS_TOP_LEVEL)
  include(as_dependency)
  return()
endif()

if(PERFLANE_WHEEL)
  include(wheel)
  return()
endif()

include(cudnn)
include(liburing)
include(nccl)
include(sentencepiece)
include(stb)
perflane_mark_switched_off()
add_subdirectory(fixtures)
add_subdirectory(bench)
add_subdirectory(tools)
include(install)
include(packaging)

if(PERFLANE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
