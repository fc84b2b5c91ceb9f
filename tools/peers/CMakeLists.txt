# Programs that save a model's intermediate outputs, for the scripts that compare them with a peer's.
add_executable(caption-stages caption_stages.cpp)
target_link_libraries(caption-stages PRIVATE perflane_caption_workloads)
perflane_apply_settings(caption-stages GLUE)

if(PERFLANE_HAVE_CUDNN)
  add_executable(wan-stages wan_stages.cpp)
  target_link_libraries(wan-stages PRIVATE perflane_models perflane_cuda_ops)
  perflane_apply_settings(wan-stages GLUE)

  add_executable(llm-logits llm_logits.cpp)
  target_link_libraries(llm-logits PRIVATE perflane_llm_workloads)
  perflane_apply_settings(llm-logits GLUE)
endif()
