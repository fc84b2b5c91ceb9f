# Options, language level, the compiler's cache and the layout of the build folder.

option(PERFLANE_BUILD_TESTS "Build the tests in tests/" ON)
option(PERFLANE_WERROR "Treat compiler warnings as errors" OFF)
option(PERFLANE_UNITY "Compile C++ sources in batches, with precompiled headers" ON)
option(PERFLANE_SANITIZE "Build host code with AddressSanitizer and UBSan" OFF)

# These would change the whole build of a project that fetches this one.
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(BUILD_SHARED_LIBS OFF)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_program(PERFLANE_CCACHE ccache DOC "Compiler cache; OFF to do without")
if(EXISTS "${PERFLANE_CCACHE}" AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # BASEDIR makes the checkout's paths relative, and ccache refuses precompiled headers without that
  # SLOPPINESS. Its depend mode is unsafe here: it hands one checkout's paths to the next.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${CMAKE_SOURCE_DIR}" CCACHE_NODEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros "${PERFLANE_CCACHE}")
  set(CMAKE_CUDA_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
endif()

# For every target, downloaded libraries too: mixing checked and unchecked code gives false alarms.
if(PERFLANE_SANITIZE)
  set(sanitize -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all
               -fno-omit-frame-pointer)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitize}>")
  add_link_options("$<HOST_LINK:${sanitize}>")
endif()

# The build folder mirrors an installed tree, so the command finds its workers and configs by the
# same relative paths in both.
set(PERFLANE_WORKER_DIR "${PROJECT_BINARY_DIR}/libexec/perflane")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/perflane")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/configs" "${PROJECT_BINARY_DIR}/share/perflane/configs"
     SYMBOLIC)

# Puts a program in `folder`, such as bin, of both trees.
function(perflane_place_program target folder)
  # The generator expression keeps multi-configuration generators from adding a subfolder.
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/${folder}>")
  if(perflane_IS_TOP_LEVEL)
    file(RELATIVE_PATH private_libraries "/${folder}" /lib/perflane)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${private_libraries}"
      INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${target} DESTINATION "${folder}")
  endif()
endfunction()
