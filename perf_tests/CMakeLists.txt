# The lanes' tests. They are found anew at each call of CTest, so a new config needs no configure.

add_executable(perflane-tests cases.cpp ledger.cpp main.cpp)
target_link_libraries(perflane-tests PRIVATE perflane_core GTest::gtest)
set_target_properties(perflane-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PERFLANE_BIN_DIR}")
perflane_apply_settings(perflane-tests)

set(PERFLANE_LEDGER_DIR "${PROJECT_BINARY_DIR}/Testing/Temporary")
configure_file("${PROJECT_SOURCE_DIR}/cmake/discover_tests.cmake.in" discover_tests.cmake @ONLY)
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/discover_tests.cmake")
configure_file("${PROJECT_SOURCE_DIR}/cmake/CTestCustom.cmake.in"
               "${PROJECT_BINARY_DIR}/CTestCustom.cmake" @ONLY)
