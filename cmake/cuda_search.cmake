# Finds this machine's GPUs and an nvcc that can build for them. The build and ./run both ask here,
# so they cannot disagree on whether a toolkit is missing.

# Gives the architectures of the GPUs that the driver reports: none if it is absent or broken.
function(perflane_present_architectures out)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE report RESULT_VARIABLE status ERROR_QUIET TIMEOUT 60)
  set(found "")
  if(status EQUAL 0)
    string(REPLACE "\n" ";" found "${report}")
    list(FILTER found INCLUDE REGEX "^[0-9]+\\.[0-9]$")
    list(TRANSFORM found REPLACE "\\." "")
    # Hopper's warpgroup instructions exist only in the variant that is tied to that architecture.
    list(TRANSFORM found REPLACE "^90$" "90a")
    list(REMOVE_DUPLICATES found)
  endif()
  set(${out} "${found}" PARENT_SCOPE)
endfunction()

# Gives the first toolkit release with C++20 that knows all of the architectures.
function(perflane_oldest_toolkit out architectures)
  if(architectures MATCHES "110")
    set(${out} 13.0 PARENT_SCOPE)
  elseif(architectures MATCHES "103|121")
    set(${out} 12.9 PARENT_SCOPE)
  elseif(architectures MATCHES "1[0-9][0-9]")
    set(${out} 12.8 PARENT_SCOPE)
  else()
    set(${out} 12.0 PARENT_SCOPE)
  endif()
endfunction()

# find_program's validator. It reads `oldest` from the caller.
function(perflane_nvcc_is_new_enough out candidate)
  execute_process(COMMAND "${candidate}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(NOT banner MATCHES "release ([0-9]+\\.[0-9]+)" OR CMAKE_MATCH_1 VERSION_LESS oldest)
    message(STATUS "CUDA: passing over ${candidate}, which is not release ${oldest} or newer")
    set(${out} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Gives the compiler that the user named, else the first suitable one, else a false value.
function(perflane_find_nvcc out architectures)
  if(CMAKE_CUDA_COMPILER)
    set(suitable_nvcc "${CMAKE_CUDA_COMPILER}")
  elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
    set(suitable_nvcc "$ENV{CUDACXX}")
  else()
    perflane_oldest_toolkit(oldest "${architectures}")
    # NVIDIA's packages, and so DGX OS, leave nvcc off the PATH.
    file(GLOB versioned LIST_DIRECTORIES true "/usr/local/cuda-*")
    list(SORT versioned COMPARE NATURAL ORDER DESCENDING)
    find_program(suitable_nvcc nvcc NO_CACHE VALIDATOR perflane_nvcc_is_new_enough
                 HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
                 PATHS /usr/local/cuda ${versioned} PATH_SUFFIXES bin)
  endif()
  set(${out} "${suitable_nvcc}" PARENT_SCOPE)
endfunction()

# Stops with the remedy where CMake would report a broken compiler.
function(perflane_require_architectures nvcc architectures)
  execute_process(COMMAND "${nvcc}" --list-gpu-code OUTPUT_VARIABLE listing ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" known "${listing}")
  if(NOT known)
    message(FATAL_ERROR "${nvcc} is not a working nvcc. Name another in CUDACXX, or build the "
                        "host part alone with PERFLANE_CUDA=OFF.")
  endif()
  foreach(architecture IN LISTS architectures)
    string(REGEX REPLACE "^([0-9]+)[af]?(-real|-virtual)?$" "\\1" number "${architecture}")
    if(NOT number IN_LIST known AND NOT architecture MATCHES "^(all|all-major|native)$")
      list(SORT known COMPARE NATURAL)
      list(JOIN known ", " known)
      message(FATAL_ERROR "${nvcc} cannot build for architecture '${architecture}'. It knows "
                          "${known}. Choose one of those in CUDAARCHS or CMAKE_CUDA_ARCHITECTURES, "
                          "or use another toolkit and delete the build folder.")
    endif()
  endforeach()
endfunction()
