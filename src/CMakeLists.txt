# The CUDA-free library behind the command and the CTest program, and the command itself.

add_library(perflane_core STATIC
  config/axes.cpp
  config/config.cpp
  config/limits.cpp
  config/recipe.cpp
  formats/canonical_json.cpp
  formats/encoding.cpp
  formats/fastvideo_result.cpp
  formats/gbench.cpp
  formats/gbench_result.cpp
  formats/json_field.cpp
  formats/json_text.cpp
  formats/record_result.cpp
  formats/results.cpp
  gate/baseline.cpp
  gate/cohort_change.cpp
  gate/confirmation.cpp
  gate/findings.cpp
  gate/judge.cpp
  gate/machine_evidence.cpp
  gate/paired.cpp
  gate/policy.cpp
  gate/seeding.cpp
  machine/detect.cpp
  machine/host_facts.cpp
  machine/lanes.cpp
  machine/machine.cpp
  machine/machine_lock.cpp
  machine/memory_budget.cpp
  machine/profiles.cpp
  record/compose.cpp
  record/measurement.cpp
  record/provenance.cpp
  record/record.cpp
  report/results.cpp
  report/table.cpp
  runner/assessment.cpp
  runner/calibration.cpp
  runner/identity.cpp
  runner/lane_guard.cpp
  runner/measure.cpp
  runner/pairing.cpp
  runner/runner.cpp
  runner/selection.cpp
  runner/sides.cpp
  runner/suite.cpp
  runner/validation.cpp
  runner/workers.cpp
  store/store.cpp
  support/clock.cpp
  support/files.cpp
  support/process.cpp
  support/statistics.cpp
  support/text.cpp
  telemetry/nvml.cpp
  telemetry/other_load.cpp
  telemetry/sampler.cpp
  telemetry/summary.cpp)
target_include_directories(perflane_core PUBLIC .)
target_compile_definitions(perflane_core PUBLIC PERFLANE_VERSION="${PROJECT_VERSION}")
target_link_libraries(perflane_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE Boost::headers OpenSSL::Crypto ${CMAKE_DL_LIBS})
perflane_apply_settings(perflane_core)

add_executable(perflane
  cli/ab.cpp
  cli/baseline.cpp
  cli/common.cpp
  cli/compare.cpp
  cli/doctor.cpp
  cli/list.cpp
  cli/main.cpp
  cli/run.cpp)
target_link_libraries(perflane PRIVATE perflane_core CLI11::CLI11)
set_target_properties(perflane PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PERFLANE_BIN_DIR}")
perflane_apply_settings(perflane)
