# shellcheck shell=bash
# cmake/cuda_search.cmake under the real CMake, with stand-ins for nvidia-smi and nvcc.

export machine=$PWD
mkdir bin
ln -s "${project:?}/tests/setup/stand_ins/nvidia-smi" bin

add_toolkit() {
  mkdir -p "$1/bin"
  ln -s "$project/tests/setup/stand_ins/nvcc" "$1/bin"
  PATH=$PWD/$1/bin:$PATH
}

# Runs lines of CMake after finding the GPUs. The machine's real toolkits are hidden.
evaluate() {
  printf '%s\n' "cmake_policy(VERSION 3.25)" "include(\"$project/cmake/cuda_search.cmake\")" \
    "set(CMAKE_FIND_ROOT_PATH \"$PWD\")" "set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM ONLY)" \
    "perflane_present_architectures(gpus)" "$@" >script.cmake
  PATH=$PWD/bin:$PATH cmake -P script.cmake
}

find_nvcc() { evaluate "perflane_find_nvcc(nvcc \"\${gpus}\")" "message(\"<\${nvcc}>\")"; }

test_each_kind_of_gpu_is_built_for_once() {
  printf '9.0\n9.0\n12.1\n' >compute_capabilities
  expect_exit 0 evaluate "message(\"<\${gpus}>\")"
  expect_output "<90a;121>"
}

test_a_broken_driver_means_no_gpu() {
  expect_exit 0 evaluate "message(\"<\${gpus}>\")"
  expect_output "<>"
}

test_a_toolkit_too_old_for_the_gpu_is_passed_over() {
  add_toolkit 13.0
  add_toolkit 12.4
  echo 8.9 >compute_capabilities
  expect_exit 0 find_nvcc
  expect_output "<$PWD/12.4/bin/nvcc>"
  echo 12.1 >compute_capabilities
  expect_exit 0 find_nvcc
  expect_output "<$PWD/13.0/bin/nvcc>"
}

test_a_toolkit_without_cxx20_counts_as_none() {
  add_toolkit 11.8
  expect_exit 0 find_nvcc
  expect_output "NOTFOUND>"
}

test_an_unknown_architecture_is_refused_with_the_known_ones() {
  add_toolkit 12.4
  local check="perflane_require_architectures(\"$PWD/12.4/bin/nvcc\""
  expect_exit 0 evaluate "$check \"89-real;90a;all-major\")"
  expect_exit 1 evaluate "$check \"89;121\")"
  expect_output "cannot build for architecture '121'. It knows 80, 89, 90."
}
