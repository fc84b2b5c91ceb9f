perflane_add_test_program(src LIBRARIES test_helpers)
target_compile_definitions(src_tests PRIVATE SENSOR_CASES="${CMAKE_CURRENT_SOURCE_DIR}/sensor_cases")
# Its config_with is not that of loosening_test.cpp.
set_source_files_properties(config_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
