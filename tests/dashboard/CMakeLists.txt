# The dashboard in headless Chromium. Each file is one CTest test, since a browser is slow to start.
# COST starts them early, even in a build folder where CTest has no times yet.

file(GLOB topics CONFIGURE_DEPENDS *_test.py)
foreach(file IN LISTS topics)
  string(REGEX REPLACE "^.*/(.*)_test\\.py$" "dashboard.\\1" name "${file}")
  add_test(NAME ${name}
           COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/in_browser.sh" "${PROJECT_BINARY_DIR}" "${file}")
  set_tests_properties(${name} PROPERTIES LABELS unit SKIP_RETURN_CODE 77 COST 20)
endforeach()
