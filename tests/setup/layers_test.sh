# shellcheck shell=bash
# check_layers, on a small tree with planted faults.

mkdir -p src/{low,left,right/inner,top}
touch src/{low,left,right/inner,top}/part.hpp
printf '%s\n' low 'left low' 'right low' 'top left right' >table

check() { "${project:?}/tests/setup/check_layers" src table; }

test_a_layer_may_include_itself_and_all_below_it() {
  printf '#include "%s/part.hpp"\n' top low right/inner >src/top/user.cpp
  echo '#include <sys/stat.h>' >src/low/user.cpp
  expect_exit 0 check
}

test_an_upward_include_fails() {
  printf '#pragma once\n#include "top/part.hpp"\n' >src/low/part.hpp
  expect_exit 1 check
  expect_output "low/part.hpp:2: low may not include top/part.hpp"
}

test_a_sideways_include_fails() {
  echo '#include <left/part.hpp>' >src/right/inner/user.cpp
  expect_exit 1 check
  expect_output "right may not include left/part.hpp"
}

test_a_relative_path_is_no_way_around() {
  echo '#include "../top/part.hpp"' >src/low/user.cpp
  expect_exit 1 check
  expect_output "name ../top/part.hpp by its path below src/"
}

test_a_folder_outside_the_table_and_a_cycle_in_it_fail() {
  mkdir src/new
  sed -i '1s/$/ top/' table
  expect_exit 1 check
  expect_output "new/ is not a layer"
  expect_output "low uses top, which is not below it"
}
