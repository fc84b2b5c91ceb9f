# shellcheck shell=bash
# What ./run does on a GB10 that has a driver and no CUDA Toolkit.
# shellcheck source=pretend_machine.sh
source "${project:?}/tests/setup/pretend_machine.sh"

add_programs nvidia-smi
echo 12.1 >"$machine/compute_capabilities"
echo 13.0 >"$machine/driver_cuda"
echo 12.9 >"$machine/missing_toolkit"

offer() { printf 'cuda-toolkit-%s\n' "$@" >"$machine/offered"; }

test_the_newest_release_that_the_driver_runs_is_installed() {
  offer 12-9 13-1 13 13-0 13-0-config-common
  expect_exit 0 run
  expect_equal "$(grep ^installed "$machine/calls")" "installed cuda-toolkit-13-0"
  expect_no_output "host part only"
}

test_a_package_that_brings_a_driver_is_passed_over() {
  offer 12-9 13-0
  echo "Inst nvidia-driver-580 (580.2 stable [arm64])" >"$machine/plan_cuda-toolkit-13-0"
  expect_exit 0 run
  expect_equal "$(grep ^installed "$machine/calls")" "installed cuda-toolkit-12-9"
}

test_with_nothing_suitable_on_offer_the_host_part_runs() {
  offer 12-8 13-1
  expect_exit 0 run
  expect_output "host part only. For the GPU workloads, install cuda-toolkit-13-0"
  expect_call "^perflane"
  expect_no_call "^(sudo|installed)"
}

test_when_the_download_fails_the_host_part_runs() {
  offer 13-0
  touch "$machine/offline"
  expect_exit 0 run
  expect_output "host part only"
  expect_call "^perflane"
}

test_a_driver_that_is_too_old_is_named() {
  offer 12-9
  echo 11.8 >"$machine/driver_cuda"
  expect_exit 0 run
  expect_output "The driver runs CUDA 11.8 at most"
  expect_no_call "^installed"
}
