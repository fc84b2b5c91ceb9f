# One test program per layer, each test labelled `unit`.

include(GoogleTest)

add_library(test_paths STATIC helpers/paths.cpp)
target_compile_definitions(test_paths PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                              BUILD_DIR="${PROJECT_BINARY_DIR}")
perflane_apply_settings(test_paths TEST)

# Turns each definition NAME="path" of the checkout or the build into a std::string that starts with
# a call of helpers/paths.hpp. A literal may still follow it, as in NAME "/file".
function(perflane_relocate_paths property)
  get_property(definitions ${ARGN} PROPERTY ${property})
  string(REPLACE "=\"${PROJECT_BINARY_DIR}" "=::perflane::test::build_dir()+\"" definitions
         "${definitions}")
  string(REPLACE "=\"${PROJECT_SOURCE_DIR}" "=::perflane::test::source_dir()+\"" definitions
         "${definitions}")
  set_property(${ARGN} PROPERTY ${property} "${definitions}")
endfunction()

# perflane_add_test_program(LAYER [SOURCES file...] [LIBRARIES target...])
#
# Without SOURCES, it is built from all those of the calling folder.
function(perflane_add_test_program layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES)
    file(GLOB arg_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_executable(${layer}_tests ${arg_SOURCES})
  target_include_directories(${layer}_tests PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${layer}_tests PRIVATE GTest::gmock_main test_paths ${arg_LIBRARIES})
  set_target_properties(${layer}_tests PROPERTIES PERFLANE_FIRST_HEADER helpers/paths.hpp)
  cmake_language(EVAL CODE "
    cmake_language(DEFER CALL perflane_relocate_paths COMPILE_DEFINITIONS DIRECTORY)
    cmake_language(DEFER CALL perflane_relocate_paths COMPILE_DEFINITIONS TARGET ${layer}_tests)")
  perflane_apply_settings(${layer}_tests TEST)
  if(one_process_for_all_tests)
    add_test(NAME ${layer}.all COMMAND "$<TARGET_FILE:${layer}_tests>")
    set_tests_properties(${layer}.all PROPERTIES LABELS unit COST 100)
    return()
  endif()
  gtest_discover_tests(${layer}_tests TEST_PREFIX "${layer}." DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES LABELS unit)
endfunction()

# Makes a test of each test_* function in the calling folder's TOPIC_test.sh, and lists them in `out`.
function(perflane_add_shell_tests layer topic out)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.sh")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
  file(STRINGS "${script}" cases REGEX "^test_[a-z0-9_]+\\(\\) {$")
  list(TRANSFORM cases REPLACE "^test_([a-z0-9_]+).*" "\\1")
  foreach(case IN LISTS cases)
    add_test(NAME ${layer}.${topic}.${case}
             COMMAND bash "${PROJECT_SOURCE_DIR}/tests/setup/harness.sh" "${script}" test_${case})
  endforeach()
  list(TRANSFORM cases PREPEND ${layer}.${topic}.)
  set_tests_properties(${cases} PROPERTIES LABELS unit SKIP_RETURN_CODE 77)
  set(${out} "${cases}" PARENT_SCOPE)
endfunction()

add_subdirectory(bench)
add_subdirectory(fixtures)
add_subdirectory(setup)
add_subdirectory(stand_ins)
add_subdirectory(src)
add_subdirectory(nvml)
add_subdirectory(end_to_end)
add_subdirectory(fleet)
add_subdirectory(released)
add_subdirectory(dashboard)
add_subdirectory(figures)
add_subdirectory(fuzz)
add_subdirectory(package)
add_subdirectory(binaries)
if(PERFLANE_HAVE_CUDA)
  add_subdirectory(gpu_gate)
endif()
if(PERFLANE_HAVE_CUDNN) # The real workers describe the simulated Spark's benchmarks.
  add_subdirectory(spark)
endif()
