# shellcheck shell=bash
# The bound on compilers running at once.
# shellcheck source=../../cmake/setup/jobs.sh
source "${project:?}/cmake/setup/jobs.sh"

readonly gib=$((1024 * 1024))

test_the_scarcer_of_cores_and_memory_decides() {
  expect_equal "$(jobs_for 20 $((110 * gib)))" 20
  expect_equal "$(jobs_for 20 $((9 * gib)))" 4
  expect_equal "$(jobs_for 20 0)" 1
}

test_a_containers_limit_counts_when_it_is_lower() {
  printf 'MemTotal:  9000 kB\nMemFree:  100 kB\nMemAvailable:   8000 kB\n' >meminfo
  expect_equal "$(available_kib meminfo no_such_file)" 8000
  echo max >limit
  expect_equal "$(available_kib meminfo limit)" 8000
  echo $((2000 * 1024)) >limit
  expect_equal "$(available_kib meminfo limit)" 2000
}
