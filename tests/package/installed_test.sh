# shellcheck shell=bash
# `cmake --install`, CPack, and the example on top of them.

# shellcheck source=common.sh
source "${project:?}/tests/package/common.sh"

# expect_working_tree PREFIX: it runs a shipped benchmark, and refers to neither checkout nor build.
expect_working_tree() {
  expect_exit 0 "$1/bin/perflane" --version
  expect_output "perflane ${package_version:?}"
  expect_exit 0 "$1/bin/perflane" list --json
  expect_output "$1/share/perflane/configs/gemm/"
  # The size is of no matter here, and the shipped one takes seconds.
  sed -i 's/"bytes": [0-9]*/"bytes": 1048576/' "$1/share/perflane/configs/memory/host-copy.json"
  expect_exit 0 env PERFLANE_LANE=cpu "$1/bin/perflane" run '^host-copy$'
  expect_output CALIBRATION_NEEDED
  expect_exit 0 grep -q 'Apache License' "$1/share/doc/perflane/LICENSE"
  expect_exit 0 diff -r "$project/monitoring" "$1/share/perflane/monitoring"

  expect_exit 0 ldd "$1"/bin/* "$1/libexec/perflane/perflane-memory"
  expect_no_output "$package_build"
  # Where these two are shared libraries, the package's own copies must be the ones in use.
  expect_equal "$(grep -E 'lib(fmt|benchmark)' <<<"$output" | grep -vF "=> $1/")" ""
  expect_exit 1 grep -rlF -e "$project" -e "$package_build" "$1/lib/cmake" "$1/share/perflane"
}

test_a_moved_installation_runs_the_lane_by_command_and_under_ctest() {
  install_package
  expect_working_tree "$prefix"
  echo "include([[$prefix/lib/cmake/perflane/discover_tests.cmake]])" >CTestTestfile.cmake
  expect_exit 0 env PERFLANE_LANE=cpu ctest -L cpu -R 'host-copy|lane'
  expect_result host-copy Passed
  expect_result lane.was_measured Passed
}

test_the_archive_holds_a_working_tree() {
  expect_exit 0 cpack --config "$package_build/CPackConfig.cmake" -G TGZ -B "$PWD/packed"
  mkdir unpacked
  tar xzf packed/perflane-"$package_version"-linux-*.tar.gz -C unpacked --strip-components 1
  expect_working_tree "$PWD/unpacked"
}

test_the_deb_holds_a_working_tree_and_names_what_it_needs() {
  { command -v dpkg-shlibdeps && command -v file; } >/dev/null || skip_test "needs dpkg-dev and file"
  expect_exit 0 cpack --config "$package_build/CPackConfig.cmake" -G DEB -B "$PWD/packed"
  expect_exit 0 dpkg-deb --field packed/perflane_"$package_version"_*.deb Depends
  expect_output libsqlite3
  expect_no_output libfmt
  dpkg-deb --extract packed/*.deb unpacked
  expect_working_tree "$PWD/unpacked/usr"
}

test_the_example_builds_from_the_installed_package() {
  install_package
  cp -r "$prefix/share/doc/perflane/examples/saxpy" .
  check_example "-DCMAKE_PREFIX_PATH=$prefix"
}
