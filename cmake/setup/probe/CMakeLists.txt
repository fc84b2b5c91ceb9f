# Tells ./run what the build would miss, by running the build's own searches. So a library counts
# as present wherever CMake can find it, whoever installed it. The answers are two files:
#
#   missing_packages  Debian's names for the missing libraries, one a line
#   missing_toolkit   the oldest release that would do, if there is a GPU and no toolkit for it
cmake_minimum_required(VERSION 3.25...4.0)
project(perflane_probe LANGUAGES CXX)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/../..")

set(PERFLANE_PROBING ON)
include(dependencies)
list(JOIN PERFLANE_MISSING_PACKAGES "\n" packages)
file(WRITE "${PROJECT_BINARY_DIR}/missing_packages" "${packages}")

include(cuda_search)
perflane_present_architectures(architectures)
perflane_find_nvcc(nvcc "${architectures}")
set(release "")
if(architectures AND NOT nvcc AND (PERFLANE_CUDA OR NOT DEFINED PERFLANE_CUDA))
  perflane_oldest_toolkit(release "${architectures}")
endif()
file(WRITE "${PROJECT_BINARY_DIR}/missing_toolkit" "${release}")
