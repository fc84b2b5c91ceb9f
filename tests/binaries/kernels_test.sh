# shellcheck shell=bash
# check_kernels.py on the workers, and on planted kernels that show that it can fail.

# check_kernels STATUS ARGUMENT...
check_kernels() {
  local folders=("${build:?}"/cuobjdump-venv/lib/*/site-packages/nvidia/cu13/bin "${nvcc%/*}")
  local cuobjdump
  cuobjdump=$(PATH=${folders[0]}:${folders[1]}:$PATH command -v cuobjdump) ||
    skip_test "there is no cuobjdump; run .ci/nvidia $build"
  expect_exit "$1" python3 -B "${project:?}/tests/binaries/check_kernels.py" "$cuobjdump" "${@:2}"
}

plant() { "${nvcc:?}" --fatbin -o planted.fatbin "$@" "$project/tests/binaries/planted.cu"; }

test_a_gb10_could_launch_every_kernel_of_the_workers() {
  local workers
  mapfile -t workers < <(find "$build/libexec/perflane" -type f -executable)
  # The grouped GEMM takes as many stages of 32 KiB as a block may have.
  check_kernels 0 "${workers[@]}" --dynamic grouped_gemm_stages $((3 * 32768)) \
    --dynamic gemv_row $((2 * 23 * 1024))
  echo "${output:?}"
}

test_a_kernel_for_another_gpu_fails() {
  plant -arch=sm_90a
  check_kernels 1 planted.fatbin
  expect_output "planted has no code for sm_121"
}

test_a_kernel_with_many_registers_needs_a_launch_bound() {
  plant -DLAUNCH_BOUNDS= -arch=sm_121
  check_kernels 1 planted.fatbin
  expect_output "registers for 1024 threads, of 65536"
  plant '-DLAUNCH_BOUNDS=__launch_bounds__(256)' -arch=sm_121
  check_kernels 0 planted.fatbin
}

# Too much static memory alone cannot be planted, since ptxas refuses it.
test_dynamic_shared_memory_must_be_stated_and_fit_beside_the_static() {
  plant -DDYNAMIC -arch=sm_121
  check_kernels 1 planted.fatbin
  expect_output "--dynamic tile BYTES"
  check_kernels 0 planted.fatbin --dynamic tile 100352
  check_kernels 1 planted.fatbin --dynamic tile 100353
  expect_output "planted needs 101377 bytes of shared memory"
}

test_finding_no_kernel_is_no_pass() {
  check_kernels 1 "$build/libexec/perflane/perflane-probe"
  expect_output "Kernels: 0."
}
