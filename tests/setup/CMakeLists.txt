# Tests of ./run, the lint script and the CMake modules. Each test_* function is one CTest test.

foreach(topic IN ITEMS build_folder cuda_search cudnn cudnn_search ctest_root install jobs libraries
                       lint toolkit usage)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.sh")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
  file(STRINGS "${script}" cases REGEX "^test_[a-z0-9_]+\\(\\) {$")
  list(TRANSFORM cases REPLACE "^test_([a-z0-9_]+).*" "\\1")
  foreach(case IN LISTS cases)
    add_test(NAME setup.${topic}.${case}
             COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/harness.sh" "${script}" test_${case})
    set_tests_properties(setup.${topic}.${case} PROPERTIES LABELS unit SKIP_RETURN_CODE 77)
  endforeach()
endforeach()
