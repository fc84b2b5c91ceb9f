# How our own targets are compiled: warnings, optimisation, precompiled headers and batches.

include(batches)

# perflane_apply_settings(TARGET [UNTIMED | GLUE | TEST])
#
# By default the target holds code that a benchmark times, and is optimised as the build type says.
#   UNTIMED  no benchmark times it: -O1 at most
#   GLUE     nor does it loop over much data: -O0
#   TEST     only tests use it: -O0, with GoogleMock precompiled
function(perflane_apply_settings target)
  if(NOT ARGN MATCHES "^(UNTIMED|GLUE|TEST)$" AND ARGC GREATER 1)
    message(FATAL_ERROR "perflane_apply_settings(${target}): ${ARGN} is not UNTIMED, GLUE or TEST")
  endif()
  set(kind timed)
  if(ARGN)
    string(TOLOWER "${ARGN}" kind)
  endif()
  _perflane_add_compile_options(${target} ${kind})
  # At the end of the calling CMakeLists.txt, when the target has all its sources.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _perflane_finish_target ${target} ${kind})")
endfunction()

function(_perflane_add_compile_options target kind)
  # Designated initialisers leave members out on purpose. GCC fuses multiply-adds by default on
  # ARM64, which would make host references differ between machines.
  set(cxx -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wno-sign-conversion
          -Wno-missing-field-initializers -ffp-contract=off)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # GCC 13 takes a reference that passes through a temporary view, such as a json_field, to dangle.
    list(APPEND cxx -Wno-dangling-reference)
  endif()
  set(cuda -Xcompiler=-Wall,-Wextra)
  if(PERFLANE_WERROR)
    list(APPEND cxx -Werror)
    list(APPEND cuda -Werror=all-warnings)
  endif()
  # An emulator spends a short run on translating code, of which -O0 makes much more.
  if(kind STREQUAL "untimed" OR (kind STREQUAL "glue" AND CMAKE_CROSSCOMPILING))
    list(APPEND cxx $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
  elseif(NOT kind STREQUAL "timed")
    list(APPEND cxx -O0)
  endif()
  # GCC then collects its garbage less often. That leaves the code as it is.
  list(APPEND cxx $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=400000>)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${cxx}>"
                                           "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
endfunction()

function(_perflane_finish_target target kind)
  if(NOT PERFLANE_UNITY)
    get_property(first_header TARGET ${target} PROPERTY PERFLANE_FIRST_HEADER)
    if(first_header)
      target_compile_options(${target} PRIVATE "SHELL:-include ${first_header}")
    endif()
    return()
  endif()
  # A header is precompiled for one set of options, which position-independent code does not share.
  get_property(is_position_independent TARGET ${target} PROPERTY POSITION_INDEPENDENT_CODE)
  if(TARGET perflane_${kind}_headers AND NOT is_position_independent)
    target_precompile_headers(${target} REUSE_FROM perflane_${kind}_headers)
    get_property(libraries TARGET perflane_${kind}_headers PROPERTY LINK_LIBRARIES)
    target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:${libraries}>")
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    foreach(source IN LISTS sources)
      get_property(has_own_options SOURCE "${source}" PROPERTY COMPILE_OPTIONS SET)
      if(has_own_options)
        set_source_files_properties("${source}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
      endif()
    endforeach()
  endif()
  perflane_batch_sources(${target})
endfunction()

# Precompiles the headers that all targets of a kind share. They are other projects' headers only, so
# that no change of ours compiles everything again.
function(_perflane_precompile kind)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES")
  set(target perflane_${kind}_headers)
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/empty.cc")
  set(launcher sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/without_stale_header"
      ${CMAKE_CXX_COMPILER_LAUNCHER})
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${launcher}"
                                             EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${target} PRIVATE fmt::fmt ${arg_LIBRARIES})
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <chrono> <cmath> <filesystem> <fstream> <functional> <map> <memory>
    <numeric> <optional> <set> <span> <string> <thread> <variant> <vector>
    <fmt/format.h> <fmt/ranges.h> ${arg_HEADERS})
  _perflane_add_compile_options(${target} ${kind})
endfunction()

# Clang's precompiled headers hold paths and times, so no other checkout would share their users.
if(PERFLANE_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  _perflane_precompile(timed)
  foreach(kind IN ITEMS untimed glue)
    _perflane_precompile(${kind} HEADERS <nlohmann/json.hpp> LIBRARIES nlohmann_json::nlohmann_json)
  endforeach()
  if(PROJECT_IS_TOP_LEVEL)
    _perflane_precompile(test HEADERS <random> <gmock/gmock.h> <nlohmann/json.hpp>
                              LIBRARIES GTest::gmock nlohmann_json::nlohmann_json)
  endif()
endif()
