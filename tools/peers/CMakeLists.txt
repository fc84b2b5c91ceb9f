# Programs that save a model's intermediate outputs, for the scripts that compare them with a peer's.
add_executable(caption-stages caption_stages.cpp)
target_link_libraries(caption-stages PRIVATE perflane_caption_workloads)
perflane_apply_settings(caption-stages GLUE)

add_executable(diffusion-stages diffusion_stages.cpp)
target_link_libraries(diffusion-stages PRIVATE perflane_models perflane_backend_choice)
perflane_apply_settings(diffusion-stages GLUE)

if(PERFLANE_HAVE_CUDNN)
  add_executable(llm-logits llm_logits.cpp)
  target_link_libraries(llm-logits PRIVATE perflane_llm_workloads)
  perflane_apply_settings(llm-logits GLUE)
endif()
