add_executable(wan-stages wan_stages.cpp)
target_link_libraries(wan-stages PRIVATE perflane_models perflane_cuda_ops)
perflane_apply_settings(wan-stages)
