# shellcheck shell=bash
# FetchContent. It builds the whole command again, so there is one test, and one build.

# shellcheck source=common.sh
source "${project:?}/tests/package/common.sh"

# Sets `cached` to the CMake arguments with which ccache has most objects already, where it can.
share_this_builds_cache() {
  local name
  cached=()
  [[ -x ${package_ccache:-} && $CMAKE_GENERATOR == Ninja ]] || return 0
  export FETCHED=$PWD/saxpy/build/_deps/perflane MIRROR=$PWD/mirror REAL_CCACHE=$package_ccache
  mkdir -p mirror/build
  ln -s "${FETCHED%/*}" mirror/build
  for name in bench fixtures perf_tests src; do
    ln -s "$FETCHED-src/$name" mirror
    ln -s "$FETCHED-build/$name" mirror/build
  done
  ln -s "$FETCHED-build"/{CMakeFiles,empty.cc} mirror/build
  cached=("-DPERFLANE_CCACHE=$project/tests/package/like_this_build"
    "-DCMAKE_BUILD_TYPE=${package_build_type:-}" "-DPERFLANE_WERROR=${package_werror:?}")
}

test_the_example_builds_from_a_git_url_without_our_workloads_or_tests() {
  command -v git >/dev/null || skip_test "needs git"
  # Of the sources as they are now, committed or not.
  mkdir origin
  cp -r "$project"/{CMakeLists.txt,bench,cmake,configs,fixtures,perf_tests,src,tests} origin
  git -C origin init --quiet --initial-branch main
  git -C origin add .
  git -C origin -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false \
    commit --quiet --message snapshot

  mkdir saxpy
  cp -r "$project"/examples/saxpy/{CMakeLists.txt,configs,saxpy*} saxpy
  share_this_builds_cache
  check_example "-DSAXPY_PERFLANE_URL=file://$PWD/origin" "${cached[@]}"

  local fetched=saxpy/build/_deps/perflane-build
  expect_equal "$(find "$fetched/libexec" -type f -not -name perflane-probe)" ""
  expect_equal "$(find "$fetched" -name '*.o' \( -path '*-build/bench/*' -o -path '*-build/tests/*' \) \
    -not -path '*/probe/*')" ""
  expect_exit 1 grep -i cudnn saxpy/build/CMakeCache.txt
  expect_exit 0 ctest --test-dir saxpy/build --show-only
  expect_no_output host-copy
  expect_exit 0 cmake --install saxpy/build --prefix "$PWD/theirs"
  [[ ! -e theirs ]] || fail_test "the project installs parts of perflane"

  # A project that has not enabled CUDA looks for none, and keeps its own choice of build type.
  expect_exit 0 cmake -S saxpy -B host-only -DSAXPY_CUDA=OFF "-DSAXPY_PERFLANE_URL=file://$PWD/origin"
  expect_exit 1 grep -E 'CUDAToolkit|CMAKE_CUDA|^CMAKE_BUILD_TYPE:STRING=.' host-only/CMakeCache.txt
}
