# Programs that save a model's intermediate outputs, for the scripts that compare them with a peer's.
# Only `cmake --install --component peers` adds them to an install.
function(add_peer_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  perflane_apply_settings(${name} GLUE)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/../../lib/perflane"
    INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${name} DESTINATION tools/peers COMPONENT peers EXCLUDE_FROM_ALL)
endfunction()

add_peer_program(caption-stages caption_stages.cpp perflane_caption_workloads)
add_peer_program(diffusion-stages diffusion_stages.cpp perflane_models perflane_backend_choice)
if(PERFLANE_HAVE_CUDNN)
  add_peer_program(llm-logits llm_logits.cpp perflane_llm_workloads)
endif()
