# The lanes' tests. They are found anew at each call of CTest, so a new config needs no configure.

add_executable(perflane-tests cases.cpp main.cpp)
target_link_libraries(perflane-tests PRIVATE perflane_core GTest::gtest)
perflane_place_program(perflane-tests bin)
perflane_apply_settings(perflane-tests GLUE)

if(PROJECT_IS_TOP_LEVEL)
  set(perflane_root "${PROJECT_BINARY_DIR}")
  set(perflane_scripts "${PROJECT_SOURCE_DIR}/cmake/package")
  configure_file("${perflane_scripts}/ctest_entry.cmake.in" discover_tests.cmake @ONLY)
  set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/discover_tests.cmake")
  configure_file("${perflane_scripts}/ctest_summary.cmake.in" "${PROJECT_BINARY_DIR}/CTestCustom.cmake"
                 @ONLY)
endif()
