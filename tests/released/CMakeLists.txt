# The records and outputs of release 0.1.0. Each file in outputs/ is one test.

file(GLOB cases CONFIGURE_DEPENDS outputs/*.txt)
list(TRANSFORM cases REPLACE "^.*/(.*)\\.txt$" "\\1")
foreach(case IN LISTS cases ITEMS records cohort)
  add_test(NAME released.${case}
           COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py" "${PROJECT_BINARY_DIR}/bin/perflane"
                   ${case} --stand-ins "$<TARGET_FILE_DIR:stand_in_nvml>")
  set_tests_properties(released.${case} PROPERTIES LABELS unit SKIP_RETURN_CODE 77)
endforeach()
