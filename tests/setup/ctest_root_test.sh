# shellcheck shell=bash
# The CTestTestfile.cmake in the source root.

cp "${project:?}/CTestTestfile.cmake" .

test_an_unbuilt_checkout_fails() {
  expect_exit failure ctest -L gb10
  expect_output "Run ./run first"
}

test_labels_choose_among_the_tests_of_the_build_folder() {
  mkdir build
  cat >build/CTestTestfile.cmake <<'END'
add_test(passes true)
add_test(fails false)
set_tests_properties(passes PROPERTIES LABELS gb10)
set_tests_properties(fails PROPERTIES LABELS h100)
END
  expect_exit 0 ctest -L gb10
  expect_output "out of 1"
  expect_exit failure ctest -L h100
}
