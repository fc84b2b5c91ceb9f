# Read by CTest at every call. `perflane list --ctest` answers with calls of the functions below.
#
# A build sets these three first. A CTestTestfile.cmake may also include the installed file alone.
#   perflane_root       the folder above bin/
#   perflane_build_dir  the folder that CTest works in
#   perflane_project    another project's list of targets, or empty

cmake_policy(VERSION 3.25)

if(NOT DEFINED perflane_root)
  get_filename_component(perflane_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  get_filename_component(perflane_build_dir . ABSOLUTE)
endif()
set(perflane_command "${perflane_root}/bin/perflane")
set(perflane_tests "${perflane_root}/bin/perflane-tests")
set(perflane_outcome_log "${perflane_build_dir}/Testing/Temporary")
set(perflane_environment "")
if(perflane_project)
  set(perflane_environment "PERFLANE_PROJECT=${perflane_project}")
endif()

# Tests start in the shell's folder, so that relative paths in PERFLANE_* variables mean what users
# expect and git finds the commit under test.
set(perflane_start_dir "$ENV{PWD}")
if(NOT IS_DIRECTORY "${perflane_start_dir}")
  set(perflane_start_dir "${perflane_build_dir}")
endif()

function(perflane_benchmark_test id file family labels)
  add_test("${id}" "${perflane_tests}" "${perflane_outcome_log}" benchmark "${id}" "${file}" "${family}")
  # RUN_SERIAL also keeps out tests that do not take the machine's lock. A test may build another
  # revision and run pairs, and each of its steps has a time limit of its own.
  set_tests_properties("${id}" PROPERTIES TIMEOUT 0
    LABELS "${labels}" RUN_SERIAL ON SKIP_RETURN_CODE 77 FIXTURES_REQUIRED perflane_lane
    WORKING_DIRECTORY "${perflane_start_dir}" ENVIRONMENT "${perflane_environment}")
endfunction()

function(perflane_bad_config_test name message labels)
  add_test("bad-config:${name}" "${perflane_tests}" "${perflane_outcome_log}" bad-config "${name}" "${message}")
  # lane.is_right empties the log in which this test notes its error for the summary.
  set_tests_properties("bad-config:${name}" PROPERTIES LABELS "${labels}" DEPENDS lane.is_right)
endfunction()

function(perflane_label_guards labels)
  set_tests_properties(lane.is_right lane.was_measured lane.was_compared PROPERTIES LABELS "${labels}")
endfunction()

if(EXISTS "${perflane_command}" AND EXISTS "${perflane_tests}")
  execute_process(
    COMMAND env ${perflane_environment} "${perflane_command}" list --ctest
    WORKING_DIRECTORY "${perflane_start_dir}"
    OUTPUT_VARIABLE perflane_listing ERROR_VARIABLE perflane_errors RESULT_VARIABLE perflane_status)
  if(NOT perflane_status EQUAL 0)
    message(FATAL_ERROR "perflane could not list its benchmarks: ${perflane_errors}")
  endif()
elseif(perflane_project)
  # The project's other tests must still run, so this is one failing test and not an error.
  string(TOLOWER "$ENV{PERFLANE_LANE};pr;nightly;soak" perflane_labels)
  add_test(perflane.is_not_built "${perflane_tests}")
  set_tests_properties(perflane.is_not_built PROPERTIES LABELS "${perflane_labels}")
  return()
else()
  message(FATAL_ERROR "perflane is not built yet. Run ./run, or cmake --build on this folder.")
endif()

# Any selection of benchmarks pulls in these three, before and after.
add_test(lane.is_right "${perflane_tests}" "${perflane_outcome_log}" lane-is-right)
add_test(lane.was_measured "${perflane_tests}" "${perflane_outcome_log}" lane-was-measured)
add_test(lane.was_compared "${perflane_tests}" "${perflane_outcome_log}" lane-was-compared)
set_tests_properties(lane.is_right lane.was_measured lane.was_compared PROPERTIES
  WORKING_DIRECTORY "${perflane_start_dir}" ENVIRONMENT "${perflane_environment}")
set_tests_properties(lane.is_right PROPERTIES FIXTURES_SETUP perflane_lane)
set_tests_properties(lane.was_measured lane.was_compared PROPERTIES
  FIXTURES_CLEANUP perflane_lane SKIP_RETURN_CODE 77)

cmake_language(EVAL CODE "${perflane_listing}")
