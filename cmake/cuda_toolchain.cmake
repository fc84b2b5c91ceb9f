# Enables CUDA when a toolkit is present and sets PERFLANE_HAVE_CUDA.

option(PERFLANE_CUDA "Build the GPU workloads when the CUDA Toolkit is found" ON)
set(PERFLANE_HAVE_CUDA OFF)

if(PERFLANE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()

if(PERFLANE_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 90)
  endif()
  enable_language(CUDA)
  # CMake 3.25.1 does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  find_package(CUDAToolkit REQUIRED)
  set(PERFLANE_HAVE_CUDA ON)
endif()
