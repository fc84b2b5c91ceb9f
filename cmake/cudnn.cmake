# Provides perflane::cudnn, the library with NVIDIA's C++ front end, and sets PERFLANE_HAVE_CUDNN.
# Without them, PERFLANE_CUDNN_NEEDS says what to install.

option(PERFLANE_CUDNN "Build the model workloads when cuDNN is found" ON)
set(PERFLANE_HAVE_CUDNN OFF)
set(PERFLANE_CUDNN_NEEDS "the CUDA Toolkit and cuDNN 9")
if(NOT PERFLANE_HAVE_CUDA)
  return()
endif()

set(PERFLANE_CUDNN_NEEDS "cuDNN 9 (libcudnn9-dev-cuda-${CUDAToolkit_VERSION_MAJOR})")
find_path(CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV CUDNN_PATH
          PATH_SUFFIXES include)
find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR} ENV CUDNN_PATH
             PATH_SUFFIXES lib lib64)
if(NOT PERFLANE_CUDNN OR NOT EXISTS "${CUDNN_INCLUDE_DIR}" OR NOT EXISTS "${CUDNN_LIBRARY}")
  return()
endif()

# NVIDIA ships the front end's headers in a wheel. They are the same in every platform's, so one
# file, with one hash, serves x86-64 and ARM64.
function(perflane_download_cudnn_frontend folder)
  find_package(Python3 QUIET COMPONENTS Interpreter)
  if(NOT PERFLANE_DOWNLOAD OR NOT Python3_FOUND)
    return()
  endif()
  message(STATUS "cudnn-frontend is not installed; downloading its headers with pip")
  file(WRITE "${folder}/requirements.txt" "nvidia-cudnn-frontend==1.18.0 "
       "--hash=sha256:6c023539ca6de99234cf5102c3ec0d6af817f5396fc93028a22ba5b834a35b8a\n")
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" -m pip download --quiet --disable-pip-version-check --retries 1
            --no-deps --only-binary=:all: --python-version 3.12 --platform manylinux_2_28_x86_64
            --require-hashes --requirement requirements.txt
    WORKING_DIRECTORY "${folder}" RESULT_VARIABLE failed ERROR_VARIABLE errors TIMEOUT 120)
  if(failed)
    message(STATUS "The download failed: ${errors}")
    return()
  endif()
  file(GLOB wheel "${folder}/*.whl")
  file(ARCHIVE_EXTRACT INPUT "${wheel}" DESTINATION "${folder}" PATTERNS "include/*")
endfunction()

# Debian and Ubuntu package version 0, which lacks the graph interface.
set(frontend_header cudnn_frontend/graph_interface.h)
set(frontend_download "${PROJECT_BINARY_DIR}/_deps/cudnn-frontend")
find_path(CUDNN_FRONTEND_INCLUDE_DIR ${frontend_header}
          HINTS "${frontend_download}" ENV CUDNN_FRONTEND_PATH PATH_SUFFIXES include)
if(NOT CUDNN_FRONTEND_INCLUDE_DIR)
  perflane_download_cudnn_frontend("${frontend_download}")
  find_path(CUDNN_FRONTEND_INCLUDE_DIR ${frontend_header} HINTS "${frontend_download}/include")
endif()
if(NOT CUDNN_FRONTEND_INCLUDE_DIR)
  set(PERFLANE_CUDNN_NEEDS "cudnn-frontend 1.18 (or python3-pip, with which the build downloads it)")
  return()
endif()

add_library(perflane::cudnn INTERFACE IMPORTED)
target_include_directories(perflane::cudnn INTERFACE "${CUDNN_INCLUDE_DIR}" "${CUDNN_FRONTEND_INCLUDE_DIR}")
target_link_libraries(perflane::cudnn INTERFACE "${CUDNN_LIBRARY}")
# Its own copy of nlohmann/json would clash with ours.
target_compile_definitions(perflane::cudnn INTERFACE CUDNN_FRONTEND_SKIP_JSON_LIB)
set(PERFLANE_HAVE_CUDNN ON)
