# shellcheck shell=bash
# perflane_add_tests() in a project without CUDA: the one in user/.

# shellcheck source=common.sh
source "${project:?}/tests/package/common.sh"

install_package
export CMAKE_PREFIX_PATH=$prefix

copy_user_project() {
  cp -r "$project/tests/package/user" "$1"
  cp "$project/tests/stand_ins/plain_cases.cpp" "$1/benchmarks"
}

commit() {
  git add --all
  git -c user.name=test -c user.email=test@example.com commit --quiet --message="$1"
}

# configure_with CMAKE_CODE: in a project that compiles nothing.
configure_with() {
  mkdir -p bare/configs
  printf 'cmake_minimum_required(VERSION 3.25)\nproject(bare NONE)\n%s\n' "$1" >bare/CMakeLists.txt
  cmake -S bare -B bare/build
}

test_two_lines_gate_every_case_even_in_the_change_that_adds_them() {
  mkdir mine
  cd mine || return
  cp "$project/tests/stand_ins/scripted_cases.cpp" .
  printf '%s\n' '1 sort/8' '1 sum<int, 2>' '1 a;b' >cases.txt
  printf '%s\n' /build >.gitignore
  printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(mine CXX)' \
    'find_package(benchmark REQUIRED)' 'configure_file(cases.txt . COPYONLY)' \
    'add_executable(t scripted_cases.cpp)' 'target_link_libraries(t benchmark::benchmark)' >CMakeLists.txt
  mkdir perf
  echo 1 >cost
  echo '{"benchmark_id": "old", "workload_id": "command", "params": {"command": ["cat", "../cost"],
    "extract": {"time_s": {"regex": "(.+)", "unit": "s", "better": "lower"}}}}' >perf/old.json
  git init --quiet --initial-branch=main
  commit "Before perflane"
  git checkout --quiet -b change
  printf '%s\n' 'find_package(perflane)' 'perflane_add_tests(TARGET t)' >>CMakeLists.txt
  sed -i 's/^1 sum/1.2 sum/' cases.txt
  echo 2 >cost
  commit "Adopt perflane, and lose speed"
  build . build

  expect_exit 1 build/bin/perflane ci --lane cpu --base main --out "$PWD/../results"
  expect_result 't/sum<int, 2>/manual_time' Failed
  expect_result 't/a;b/manual_time' Passed
  expect_result old Failed
  expect_exit 1 "$prefix/bin/perflane" ab main .
  expect_output REGRESSION

  # Once that is merged, a new case passes and a removed one does not. Overrides need no build.
  git branch --force main
  echo '1 fresh' >>cases.txt
  expect_exit 0 "$prefix/bin/perflane" run --base main
  expect_output t/fresh
  echo '{"workload_id": "t", "cases": "^sort/", "exclude": true}' >perf/cases.json
  expect_exit failure env PERFLANE_BASE=main ctest --test-dir build
  expect_output "t/sort/8/manual_time: this change loosens the gate"
}

test_targets_become_labelled_gated_tests_beside_the_projects_own() {
  copy_user_project "it's mine"
  cd "it's mine" || return
  build . build
  expect_exit 1 grep -E 'CUDAToolkit|CMAKE_CUDA|CUDNN|fmt_DIR|GTest' build/CMakeCache.txt
  expect_exit 0 build/bin/perflane calibrate sums --runs 2

  expect_exit 0 ctest --test-dir build
  expect_result own_test Passed
  expect_result sum-8 Passed
  expect_result fill Passed
  expect_output "the project's own last word"
  expect_output "Passed: 1. Without a baseline: 1."

  expect_exit failure env PLAIN_TIME=1.5 ctest --test-dir build -L gb10 -L sums
  expect_result sum-8 Failed
  expect_output REGRESSION
  expect_exit failure env FILL_WRONGLY=1 ctest --test-dir build -L patterns
  expect_output WRONG_OUTPUT
  expect_exit failure env PERFLANE_LANE=gb10 ctest --test-dir build -L gb10
  expect_result lane.is_right Failed

  # A new config needs no build, and a broken one hides no other test.
  sed 's/sum-8/sum-80/; s|/8/|/80/|' benchmarks/sums/sum-8.json >benchmarks/sums/sum-80.json
  echo '{' >benchmarks/sums/broken.json
  expect_exit failure ctest --test-dir build -L cpu
  expect_result sum-80 Passed
  expect_result bad-config:sums/broken.json Failed

  # As under FetchContent, when only other targets have been built.
  rm "$prefix"/bin/*
  expect_exit 0 ctest --test-dir build -R own_test --no-tests=error
  expect_exit failure env PERFLANE_LANE=cpu ctest --test-dir build -L cpu
  expect_result perflane.is_not_built "Not Run"
}

test_ab_builds_and_compares_two_checkouts() {
  copy_user_project base
  sed -i '/^add_subdirectory(patterns/d' base/CMakeLists.txt
  cp -r base head
  sed -i 's/nullptr ? 1.0 /nullptr ? 1.1 /' head/benchmarks/plain_cases.cpp
  unset CMAKE_PREFIX_PATH
  expect_exit 1 "$prefix/bin/perflane" ab base head
  expect_output "sum-8: REGRESSION"
}

test_ci_gates_a_change_to_the_project() {
  copy_user_project mine
  cd mine || return
  sed -i '/^add_subdirectory(patterns/d' CMakeLists.txt
  git init --quiet && commit Start
  sed -i 's/nullptr ? 1.0 /nullptr ? 1.1 /' benchmarks/plain_cases.cpp
  sed -i '1s/{/{"regression_thresholds": {"time_s": {"threshold_percent": 0.5}},/' \
    benchmarks/sums/sum-8.json
  build . build
  expect_exit 1 "$prefix/bin/perflane" ci --lane cpu --base HEAD
  expect_output "REGRESSION: sum-8: over 9 pairs"
  expect_output "the gate is looser for sum-8"
  expect_exit 0 "$prefix/bin/perflane" ci calibrate --lane cpu --reason "a first baseline"
  expect_exit 0 build/bin/perflane ci --lane cpu --require-baseline
  expect_equal "$(grep -c 'Passed: 1' <<<"${output:?}")" 1
}

test_a_base_is_built_like_the_build_at_hand() {
  copy_user_project mine
  cd mine || return
  sed -i '/^add_subdirectory(patterns/d; s/^cmake_minimum_required.*/cmake_minimum_required(VERSION 3.10)/
    s/^add_subdirectory(benchmarks.*/option(BENCHMARKS "" OFF)\nif(BENCHMARKS)\n&\nendif()/' CMakeLists.txt
  mv CMakeLists.txt ../adopted.txt
  mv benchmarks patterns ..
  printf 'cmake_minimum_required(VERSION 3.10)\nproject(before NONE)\n' >CMakeLists.txt
  echo /out >.gitignore
  git init --quiet && commit "Before perflane"
  mv ../adopted.txt CMakeLists.txt
  mv ../benchmarks .
  commit "Adopt perflane"
  unset CMAKE_PREFIX_PATH
  build . out -DBENCHMARKS=ON "-DCMAKE_PREFIX_PATH=$prefix"
  expect_exit 0 env BUILDKITE_PULL_REQUEST=1 out/bin/perflane ci --lane cpu --base HEAD^ --out ../1
  expect_output CALIBRATION_NEEDED

  sed -i 's/nullptr ? 1.0 /nullptr ? 1.1 /' benchmarks/plain_cases.cpp
  commit Slower
  build . out
  expect_exit failure env PERFLANE_BASE=HEAD^ ctest --test-dir out -L cpu --output-on-failure
  expect_output "REGRESSION: sum-8: over 9 pairs"
  expect_equal "$(git status --porcelain)" ""
}

# expect_measured REVISION DIRTY STATUS: what the record of a run says, and how the run ends.
expect_measured() {
  expect_exit "$3" build/bin/perflane run --json
  expect_output "\"commit_sha\": \"$(git rev-parse "$1")\""
  expect_output "\"commit_subject\": \"$(git log -1 --format=%s "$1")\""
  expect_equal "$(grep -c commit_dirty <<<"${output:?}" || true)" "$2"
}

test_a_stale_build_keeps_its_commit_and_never_passes() {
  copy_user_project "my project"
  cd "my project" || return
  sed -i '/^add_subdirectory(patterns/d' CMakeLists.txt
  echo /build >.gitignore
  git init --quiet && commit Start
  expect_exit 0 cmake -B build -DCMAKE_BUILD_TYPE=None
  expect_exit 0 cmake --build build --target sums
  echo words >README && commit Docs
  expect_measured HEAD^ 0 1
  expect_exit failure ctest --test-dir build -L cpu --output-on-failure
  expect_output "was built from $(git rev-parse --short=12 HEAD^)"
  expect_exit 0 cmake --build build
  expect_no_output Linking
  expect_measured HEAD 0 0

  sed -i 's/nullptr ? 1.0 /nullptr ? 1.1 /' benchmarks/plain_cases.cpp
  expect_exit failure env PERFLANE_BASE=HEAD ctest --test-dir build -L cpu -FA . --output-on-failure
  expect_output "REGRESSION: sum-8: over 9 pairs"
  git checkout --quiet .
  expect_measured HEAD 1 1

  echo 'add_custom_command(TARGET sums PRE_LINK COMMAND git -c user.name=test
    -c user.email=test@example.com commit --allow-empty --message=Meanwhile)' >>benchmarks/CMakeLists.txt
  commit "Commit during each build"
  expect_exit 0 cmake --build build
  expect_measured HEAD^ 1 1
}

test_bisect_builds_the_projects_commits() {
  copy_user_project mine
  cd mine || return
  sed -i '/^add_subdirectory(patterns/d' CMakeLists.txt
  git init --quiet && commit Start
  sed -i 's/nullptr ? 1.0 /nullptr ? 1.1 /' benchmarks/plain_cases.cpp
  commit Slower
  echo words >README && commit Docs
  unset CMAKE_PREFIX_PATH
  expect_exit 0 "$prefix/bin/perflane" bisect HEAD~2 HEAD
  expect_output "10.0% worse since $(git rev-parse HEAD^) Slower"
}

test_ab_finds_the_package_for_a_project_of_an_old_cmake() {
  copy_user_project mine
  cd mine || return
  sed -i '/^add_subdirectory(patterns/d; s/^cmake_minimum_required.*/cmake_minimum_required(VERSION 3.10)/' \
    CMakeLists.txt
  git init --quiet && commit Start
  sed -i 's/nullptr ? 1.0 /nullptr ? 1.1 /' benchmarks/plain_cases.cpp
  commit Slower
  unset CMAKE_PREFIX_PATH
  expect_exit 1 "$prefix/bin/perflane" ab HEAD^ HEAD
  expect_output "sum-8: REGRESSION"
}

test_ctest_chooses_among_several_configurations() {
  command -v ninja >/dev/null || skip_test "needs Ninja"
  copy_user_project mine
  expect_exit 0 cmake -S mine -B build -G 'Ninja Multi-Config'
  expect_exit 0 cmake --build build --config Debug --target sums
  expect_exit 0 ctest --test-dir build -C Debug -R sum-8 --no-tests=error
  expect_exit failure ctest --test-dir build -C Release -R sum-8
  expect_output "build the target sums"
}

test_configs_need_no_target() {
  expect_exit 0 configure_with 'find_package(perflane REQUIRED)
    perflane_add_tests(CONFIGS configs)'
  cp "$prefix/share/perflane/configs/memory/host-copy.json" bare/configs
  expect_exit 0 ctest --test-dir bare/build -L cpu --show-only
  expect_output ": host-copy"
}

test_a_wrong_call_is_named() {
  local found='find_package(perflane REQUIRED)'$'\n'
  expect_exit failure configure_with "$found perflane_add_tests(TARGET absent CONFIGS configs)"
  expect_output "there is no target absent"
  expect_exit failure configure_with "$found add_custom_target(docs)
    perflane_add_tests(TARGET docs CONFIGS configs)"
  expect_output "docs is not a program"
  expect_exit failure configure_with "$found perflane_add_tests(CONFIGS confgs)"
  expect_output "confgs, which is not a folder"
  expect_exit failure configure_with "$found perflane_add_tests(TARGET t CONFIG configs)"
  expect_output "expected TARGET program, and optionally OVERRIDES folder or CONFIGS folder"
  expect_exit failure configure_with 'find_package(perflane REQUIRED COMPONENTS cuda)'
  expect_output "There is no perflane::cuda_fixtures"
}
