# shellcheck shell=bash
# cmake/require_library.cmake and ./run's probe, under the real CMake.

# ./run installs no make beside Ninja.
if command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=Ninja
fi

export XDG_CACHE_HOME=$PWD/cache

# A library as a local archive, and a project that needs it.
mkdir widget user
cat >widget/CMakeLists.txt <<'END'
add_library(widget INTERFACE)
add_library(widget::widget ALIAS widget)
option(WIDGET_TESTS "" ON)
message(STATUS "downloaded widget, tests ${WIDGET_TESTS}")
END
cmake -E tar czf widget.tar.gz widget
hash=$(sha256sum widget.tar.gz | cut -d ' ' -f 1)

# configure HASH [CMAKE_ARGUMENT...]
configure() {
  cat >user/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(user NONE)
include("${project:?}/cmake/require_library.cmake")
perflane_require_library(widget TARGET widget::widget APT libwidget-dev
                         URL "file://${PWD// /%20}/widget.tar.gz" SHA256 $1 OPTIONS WIDGET_TESTS=OFF)
END
  cmake -S user -B build "${@:2}"
}

test_an_installed_library_comes_first() {
  echo 'add_library(widget::widget INTERFACE IMPORTED)' >widgetConfig.cmake
  expect_exit 0 configure "$hash" -DCMAKE_PREFIX_PATH="$PWD"
  expect_no_output "downloaded widget"
}

test_a_missing_library_is_downloaded_with_its_options() {
  expect_exit 0 configure "$hash"
  expect_output "downloaded widget, tests OFF"
}

test_a_download_with_another_hash_is_refused() {
  expect_exit 1 configure "${hash//?/0}"
  expect_output "HASH mismatch"
  expect_no_output "downloaded widget"
}

test_a_download_outlives_the_build_folder_and_is_checked_at_each_use() {
  expect_exit 0 configure "$hash"
  rm -r build
  mv widget.tar.gz offline
  expect_exit 0 configure "$hash"
  expect_output "downloaded widget"

  rm -r build
  echo damage >>"cache/perflane-build/downloads/$hash/widget.tar.gz"
  expect_exit 1 configure "$hash"
  mv offline widget.tar.gz
  expect_exit 0 configure "$hash"
}

test_without_a_cache_folder_a_download_stays_in_the_build() {
  touch cache
  expect_exit 0 configure "$hash"
  expect_output "downloaded widget"
}

test_with_downloads_off_the_package_is_named() {
  expect_exit 1 configure "$hash" -DPERFLANE_DOWNLOAD=OFF
  expect_output "apt-get install libwidget-dev"
}

# configure_for_file HASH [CMAKE_ARGUMENT...]
configure_for_file() {
  cat >user/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(user NONE)
include("$project/cmake/require_library.cmake")
perflane_require_file(WIDGET share/widget/widget.js APT libjs-widget
                      URL "file://${PWD// /%20}/widget.tar.gz" SHA256 $1)
message(STATUS "found \${WIDGET}")
END
  cmake --fresh -S user -B build "${@:2}"
}

test_a_file_is_taken_from_an_installation_or_else_downloaded_and_checked() {
  expect_exit 1 configure_for_file "$hash" -DPERFLANE_DOWNLOAD=OFF
  expect_output "apt-get install libjs-widget"
  expect_exit 1 configure_for_file "${hash//?/0}"
  expect_output "HASH mismatch"
  expect_exit 0 configure_for_file "$hash"
  expect_exit 0 cmp widget.tar.gz build/_deps/share/widget/widget.js
  mkdir -p prefix/share/widget
  touch prefix/share/widget/widget.js
  expect_exit 0 configure_for_file "$hash" -DCMAKE_PREFIX_PATH="$PWD/prefix"
  expect_output "found $PWD/prefix/share/widget/widget.js"
}

test_the_probe_names_libraries_that_the_build_can_do_without() {
  expect_exit 0 cmake -S "$project/cmake/setup/probe" -B probe -D{LIBURING,SENTENCEPIECE}_LIBRARY= \
    -DSTB_INCLUDE_DIR=
  expect_exit 0 cat probe/missing_packages
  expect_output liburing-dev
  expect_output libsentencepiece-dev
  expect_output libstb-dev
}

test_the_probe_names_what_the_build_would_miss() {
  expect_exit 0 cmake -S "$project/cmake/setup/probe" -B probe \
    -DCMAKE_DISABLE_FIND_PACKAGE_{fmt,ICU,SQLiteCpp}=ON
  expect_exit 0 cat probe/missing_packages
  expect_output libfmt-dev
  expect_output libicu-dev
  expect_output libsqlitecpp-dev
  expect_no_output libssl-dev
}
