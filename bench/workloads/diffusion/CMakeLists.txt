add_library(perflane_picture STATIC picture.cpp)
target_link_libraries(perflane_picture PUBLIC perflane_ops PRIVATE perflane_support OpenSSL::Crypto
                                                                  $<TARGET_NAME_IF_EXISTS:stb::stb>)
perflane_apply_settings(perflane_picture UNTIMED)
