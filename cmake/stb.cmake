# stb::stb, if its headers are installed. Without them, a run that asks for pictures says so instead.

find_path(STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb)
if(STB_INCLUDE_DIR)
  add_library(stb::stb INTERFACE IMPORTED)
  set_target_properties(stb::stb PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${STB_INCLUDE_DIR}"
                                            INTERFACE_COMPILE_DEFINITIONS PERFLANE_HAVE_STB)
elseif(PERFLANE_PROBING)
  list(APPEND PERFLANE_MISSING_PACKAGES libstb-dev)
else()
  message(STATUS "Leaving out the pictures of image and video models: needs libstb-dev")
endif()
