# Tells ./run what the build would miss, by running the build's own searches. So a library counts
# as present wherever CMake can find it, whoever installed it. The answers are these files:
#
#   missing_packages  Debian's names for the missing libraries, one a line
#   missing_toolkit   the oldest release that would do, if there is a GPU and no toolkit for it
#   missing_cudnn     NVIDIA's package, if there is a GPU and a toolkit but no cuDNN
#   missing_pip       Debian's package, if cuDNN's front end must be downloaded and there is no pip
#
# Its own folder lies directly inside the build's.
cmake_minimum_required(VERSION 3.25...4.0)
project(perflane_probe LANGUAGES CXX)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/../..")

set(PERFLANE_PROBING ON)
include(dependencies)
include(liburing)
include(sentencepiece)
include(stb)
list(JOIN PERFLANE_MISSING_PACKAGES "\n" packages)
file(WRITE "${PROJECT_BINARY_DIR}/missing_packages" "${packages}")

option(PERFLANE_CUDA "As in the build" ON)
option(PERFLANE_CUDNN "As in the build" ON)

include(cuda_search)
perflane_present_architectures(architectures)
perflane_find_nvcc(nvcc "${architectures}")
set(release "")
if(architectures AND NOT nvcc AND PERFLANE_CUDA)
  perflane_oldest_toolkit(release "${architectures}")
endif()
file(WRITE "${PROJECT_BINARY_DIR}/missing_toolkit" "${release}")

include(cudnn_search)
set(cudnn "")
set(pip "")
if(nvcc AND PERFLANE_CUDA AND PERFLANE_CUDNN)
  perflane_find_cudnn(cudnn_found "${nvcc}")
  perflane_find_cudnn_frontend("${PROJECT_BINARY_DIR}/../_deps/cudnn-frontend")
  if(NOT cudnn_found AND architectures)
    perflane_cudnn_package(cudnn "${nvcc}")
  elseif(cudnn_found AND NOT CUDNN_FRONTEND_INCLUDE_DIR AND PERFLANE_DOWNLOAD)
    perflane_find_pip(python)
    if(NOT python)
      set(pip python3-pip)
    endif()
  endif()
endif()
file(WRITE "${PROJECT_BINARY_DIR}/missing_cudnn" "${cudnn}")
file(WRITE "${PROJECT_BINARY_DIR}/missing_pip" "${pip}")
