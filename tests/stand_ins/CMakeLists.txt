# Stand-ins for what tests cannot have or control: a workload's timing, the GPU's driver, the clock.

perflane_add_worker(scripted SOURCES scripted_load.cpp scripted_workloads.cpp LIBRARIES perflane_bench
                    DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/workers")

foreach(program IN ITEMS plain_cases scripted_cases)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE benchmark::benchmark)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_CURRENT_BINARY_DIR}>")
  perflane_apply_settings(${program} TEST)
endforeach()

add_library(stand_in_nvml MODULE nvml.cpp)
set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_CURRENT_BINARY_DIR}>")
target_include_directories(stand_in_nvml PRIVATE "${PROJECT_SOURCE_DIR}/src")
perflane_apply_settings(stand_in_nvml TEST)

if(PERFLANE_HAVE_CUDA)
  add_library(stand_in_driver MODULE cuda_driver.cpp)
  target_link_libraries(stand_in_driver PRIVATE CUDA::toolkit)
  set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                        LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_CURRENT_BINARY_DIR}/driver>")
  perflane_apply_settings(stand_in_driver TEST)

  # The wheel's probe, which that stands in for.
  add_executable(driver_probe "${PROJECT_SOURCE_DIR}/bench/probe/driver_probe.cpp")
  target_link_libraries(driver_probe PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
  set_target_properties(driver_probe PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_CURRENT_BINARY_DIR}>")
  perflane_apply_settings(driver_probe GLUE)
endif()

add_library(stand_in_clock MODULE clock.cpp)
set_target_properties(stand_in_clock PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_CURRENT_BINARY_DIR}>")
# The shell and git load it too, and they have no sanitizer's runtime.
target_compile_options(stand_in_clock PRIVATE -fno-sanitize=all)
target_link_options(stand_in_clock PRIVATE -fno-sanitize=all)
perflane_apply_settings(stand_in_clock TEST)

# Links a test program to the core library, and tells it where the stand-ins are.
add_library(test_helpers INTERFACE)
target_link_libraries(test_helpers INTERFACE perflane_core)
target_compile_definitions(test_helpers INTERFACE
  "STAND_IN_NVML=::perflane::test::stand_in_nvml_path()"
  SCRIPTED_WORKER="${CMAKE_CURRENT_BINARY_DIR}/workers/perflane-scripted"
  SHIPPED_CONFIGS="${PROJECT_SOURCE_DIR}/configs")
perflane_relocate_paths(INTERFACE_COMPILE_DEFINITIONS TARGET test_helpers)
add_dependencies(test_helpers stand_in_nvml perflane-scripted)
