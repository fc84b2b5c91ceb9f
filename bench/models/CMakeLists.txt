add_library(perflane_models STATIC
  blip2/captioner.cpp blip2/layers.cpp blip2/qformer.cpp blip2/shape.cpp blip2/vision_encoder.cpp
  cosmos/dit.cpp cosmos/dit_weights.cpp cosmos/pipeline.cpp cosmos/shapes.cpp cosmos/text_encoder.cpp
  decoder/checkpoint.cpp decoder/decoder.cpp decoder/expert_weights.cpp decoder/generator.cpp
  decoder/known_shapes.cpp decoder/residual_stream.cpp decoder/rope_reader.cpp decoder/shape.cpp
  decoder/shape_reader.cpp decoder/weights.cpp
  mlp.cpp t5/decoder.cpp t5/encoder.cpp t5/layer.cpp t5/shape.cpp upsampling.cpp
  sdxl/clip.cpp sdxl/euler.cpp sdxl/layers.cpp sdxl/pipeline.cpp sdxl/shapes.cpp
  sdxl/transformer.cpp sdxl/unet.cpp sdxl/vae.cpp
  wan/denoiser.cpp wan/dit.cpp wan/frame_cache.cpp wan/pipeline.cpp wan/positions.cpp
  wan/scheduler.cpp wan/sequence_parallel.cpp wan/shapes.cpp wan/two_ranks.cpp wan/vae.cpp
  wan/vae_weights.cpp wan/video_pipeline.cpp
  weights/model_config.cpp weights/safetensors.cpp weights/seeded_safetensors.cpp
  weights/weight_source.cpp)
target_link_libraries(perflane_models PUBLIC perflane_comm perflane_ops perflane_support)
perflane_apply_settings(perflane_models)

add_subdirectory(training)
