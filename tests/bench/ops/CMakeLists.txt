perflane_add_test_program(ops
  SOURCES candidate_screening_test.cpp nf4_test.cpp operators_test.cpp quantisation_test.cpp
  LIBRARIES perflane_candidate_screening perflane_ops)
if(PERFLANE_HAVE_CUDNN)
  target_sources(ops_tests PRIVATE
    cuda_decoding_test.cpp cuda_images_test.cpp cuda_long_attention_test.cpp cuda_operators_test.cpp
    cuda_products_test.cpp cuda_training_test.cpp)
  target_link_libraries(ops_tests PRIVATE perflane_cuda_ops)
endif()
