#!/usr/bin/env bash
# harness.sh FILE FUNCTION: runs one test in a scratch folder whose name has a space in it.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
export project=${here%/tests/setup}
scratch=$(readlink -f "$(mktemp -d -t 'perflane setup.XXXXXX')")
trap 'rm -rf "$scratch"' EXIT
output=

# The caller's choices must not reach the scripts under test.
unset "${!PERFLANE_@}" "${!CUDA@}" "${!GIT_@}" CMAKE_BUILD_PARALLEL_LEVEL

fail_test() {
  printf 'FAILED: %s\n--- output of the last command:\n%s\n' "$1" "$output"
  exit 1
}

skip_test() {
  echo "SKIPPED: $1"
  exit 77
}

# expect_exit STATUS COMMAND...: STATUS may be `failure`. Keeps both streams in `output`.
expect_exit() {
  local expected=$1 status=0
  shift
  output=$("$@" 2>&1) || status=$?
  [[ $status == "$expected" || ($expected == failure && $status != 0) ]] ||
    fail_test "$* exited with $status, not $expected"
}

# CMake wraps its messages, so any run of white space counts as one space.
output_has() { [[ $(tr -s '[:space:]' ' ' <<<"$output") == *"$1"* ]]; }

expect_output() { output_has "$1" || fail_test "the output lacks: $1"; }

expect_no_output() { ! output_has "$1" || fail_test "the output has: $1"; }

expect_equal() { [[ $1 == "$2" ]] || fail_test "got '$1', not '$2'"; }

script=$(readlink -f "$1")
cd "$scratch"
# shellcheck source=/dev/null
source "$script"
"$2"
