add_executable(perflane-probe probe.cpp)
target_link_libraries(perflane-probe PRIVATE CUDA::cudart_static fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(perflane-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PERFLANE_WORKER_DIR}")
perflane_apply_settings(perflane-probe)
