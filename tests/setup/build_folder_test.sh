# shellcheck shell=bash
# How ./run treats a build folder that it did not make, and what it tells CMake.
# shellcheck source=pretend_machine.sh
source "${project:?}/tests/setup/pretend_machine.sh"

# configured_for SOURCE_FOLDER [CACHE_LINE...]
configured_for() {
  mkdir "$checkout/build"
  printf '%s\n' "CMAKE_HOME_DIRECTORY:INTERNAL=$1" "${@:2}" >"$checkout/build/CMakeCache.txt"
}

test_a_new_folder_gets_ninja() {
  expect_exit 0 run
  expect_call "^cmake -S .* -G Ninja"
}

test_an_existing_folder_keeps_its_generator_and_search_path() {
  configured_for "$checkout" "CMAKE_GENERATOR:INTERNAL=Unix Makefiles" \
    "CMAKE_PREFIX_PATH:UNINITIALIZED=/opt/libraries"
  expect_exit 0 run
  expect_no_call "^cmake -S .* -G"
  expect_call "^cmake --fresh .* -DCMAKE_PREFIX_PATH=/opt/libraries"
}

test_a_moved_checkout_is_configured_afresh() {
  configured_for /old/place
  expect_exit 0 run
  expect_output "made for a checkout in /old/place"
  expect_call "^cmake -S .* -G Ninja"
}

test_a_removed_toolkit_is_forgotten() {
  configured_for "$checkout" "CMAKE_CUDA_COMPILER:FILEPATH=$PWD/removed/nvcc"
  expect_exit 0 run
  expect_output "is gone"
  expect_no_call "removed/nvcc"
}

test_choices_in_the_environment_reach_cmake() {
  CUDAARCHS=121 PERFLANE_WERROR=ON CMAKE_BUILD_PARALLEL_LEVEL=3 expect_exit 0 run
  expect_call "^cmake -S .* -DPERFLANE_WERROR=ON -DCMAKE_CUDA_ARCHITECTURES=121$"
  expect_call "^cmake --build .* --parallel 3$"
}

test_a_failed_build_does_not_run_the_old_program() {
  expect_exit 0 run
  forget_calls
  touch "$machine/build_fails"
  expect_exit 1 run
  expect_no_call "^perflane"
}
