# shellcheck shell=bash
# Batches, precompiled headers and the compiler's cache, on a small project with our CMake modules.

# ./run installs no make beside Ninja.
if command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=Ninja
fi
unset "${!CCACHE_@}" CMAKE_CXX_COMPILER_LAUNCHER

mkdir -p first/src
cat >first/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(perflane CXX)
list(PREPEND CMAKE_MODULE_PATH "${project:?}/cmake")
include(build_settings)
foreach(library IN ITEMS fmt::fmt nlohmann_json::nlohmann_json GTest::gmock)
  add_library(\${library} INTERFACE IMPORTED)
endforeach()
include(target_settings)
# The real headers take seconds to compile.
if(TARGET perflane_timed_headers)
  set_property(TARGET perflane_timed_headers PROPERTY PRECOMPILE_HEADERS <cstdint>)
endif()
file(GLOB_RECURSE sources src/*.cpp)
add_library(part STATIC \${sources})
perflane_apply_settings(part)
END

# build CHECKOUT [CMAKE_ARGUMENT...]
build() { cmake -S "$1" -B "$1/build" "${@:2}" && cmake --build "$1/build"; }

batch_hashes() { cmake -S first -B first/build >/dev/null && md5sum first/build/batches/*; }

test_a_new_file_changes_one_batch() {
  mkdir first/src/{large,small}
  touch first/src/large/{10..69}.cpp first/src/small/{1..3}.cpp
  batch_hashes >before
  expect_equal "$(sort first/build/batches/* | uniq -u | wc -l)" 63
  (($(wc -l <before) > 3)) || fail_test "the large folder is not split"
  touch first/src/large/0.cpp
  batch_hashes >after
  expect_equal "$(grep -cvxFf before after)" 1
}

test_another_checkout_compiles_nothing_but_what_differs() {
  command -v ccache >/dev/null || skip_test "needs ccache"
  export CCACHE_DIR=$PWD/ccache
  echo 'inline int const value = 1;' >first/src/value.hpp
  printf '#include "value.hpp"\nint get() { return value; }\n' >first/src/get.cpp
  cp -r first "the second"
  # What a folder has built before must not matter.
  expect_exit 0 build first -DPERFLANE_WERROR=ON
  expect_exit 0 build first -DPERFLANE_WERROR=OFF
  CCACHE_STATSLOG=$PWD/same expect_exit 0 build "the second"
  expect_equal "$(grep -c '^direct_cache_hit' same)" "$(grep -c '^#' same)"

  sed -i s/1/2/ "the second/src/value.hpp"
  CCACHE_STATSLOG=$PWD/changed expect_exit 0 build "the second"
  expect_equal "$(grep -c '^cache_miss' changed)" 1
}

test_without_batches_a_missing_include_is_found() {
  export CXX=g++
  echo 'std::int32_t get() { return 1; }' >first/src/get.cpp
  expect_exit 0 build first -DPERFLANE_CCACHE=OFF
  expect_exit failure build first -DPERFLANE_UNITY=OFF
  expect_output int32_t
}
