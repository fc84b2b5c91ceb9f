perflane_add_test_program(src LIBRARIES test_helpers)
target_compile_definitions(src_tests PRIVATE SENSOR_CASES="${CMAKE_CURRENT_SOURCE_DIR}/sensor_cases")
