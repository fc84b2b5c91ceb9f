add_library(perflane_sdxl_workloads OBJECT
  image_settings.cpp loading.cpp miniature.cpp text_to_image.cpp)
target_link_libraries(perflane_sdxl_workloads PUBLIC perflane_backend_choice perflane_drive perflane_models
                                                     perflane_picture perflane_text)
perflane_apply_settings(perflane_sdxl_workloads)

perflane_add_worker(sdxl LIBRARIES perflane_sdxl_workloads)
