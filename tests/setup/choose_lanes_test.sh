# shellcheck shell=bash
# Which self-hosted lanes a workflow may queue jobs for.

choose() { env -u FROM_FORK -u LABELS -u ADDED_LABEL "$@" "${project:?}/.github/choose_lanes"; }

test_the_variable_switches_lanes_on() {
  expect_equal "$(choose PERFLANE_LANES='gb10 h100 l40s')" 'lanes=["gb10","h100","l40s"]'
  expect_equal "$(choose PERFLANE_LANES=$' GB10, l40s\r\ngb10\r\n')" 'lanes=["gb10","l40s"]'
}

test_no_lane_is_no_pass() {
  expect_exit 1 choose PERFLANE_LANES=' '
  expect_output "PERFLANE_LANES is empty"
  expect_no_output "lanes="
}

test_a_name_cannot_break_out_of_the_list() {
  expect_exit 1 choose PERFLANE_LANES='["gb10"]'
  expect_output "is no lane's name"
  expect_exit 1 choose FROM_FORK=true LABELS='perf-run:a" b' ADDED_LABEL='perf-run:a" b'
  expect_output "is no lane's name"
}

test_a_fork_runs_only_on_the_commit_that_was_labelled() {
  local labels=bug,perf-run:gb10,perf-run:h100 added
  for added in perf-run:h100 perf-accepted; do
    expect_equal "$(choose FROM_FORK=true LABELS=$labels ADDED_LABEL=$added)" 'lanes=["gb10","h100"]'
  done
  for added in '' bug; do
    expect_exit 1 choose FROM_FORK=true PERFLANE_LANES=gb10 LABELS=$labels ADDED_LABEL=$added
    expect_output "waits for a maintainer"
    expect_no_output "lanes="
  done
  expect_exit 1 choose FROM_FORK=true LABELS=perf-accepted ADDED_LABEL=perf-accepted
}
