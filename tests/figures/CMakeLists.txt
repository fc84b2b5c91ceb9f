# tools/peers/figures.py and the docs that it makes. Each file is one test, and needs only Python.

file(GLOB topics CONFIGURE_DEPENDS *_test.py)
foreach(file IN LISTS topics)
  string(REGEX REPLACE "^.*/(.*)_test\\.py$" "figures.\\1" name "${file}")
  add_test(NAME ${name} COMMAND python3 -B "${file}")
  set_tests_properties(${name} PROPERTIES LABELS unit)
endforeach()
