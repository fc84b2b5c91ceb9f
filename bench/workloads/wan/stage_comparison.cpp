#include "workloads/wan/stage_comparison.hpp"

#include "ops/operand_maker.hpp"

namespace perflane::bench {

output_check check_frame_cache() {
  namespace wan = models::wan;
  ops::reference_backend reference;
  ops::context context{reference, {.device_bytes = std::size_t{16} << 20U}};
  wan::vae_weights const weights{context, wan::tiny_shape().vae, models::seeded_weights{},
                                 dtype::fp32};
  auto const latent = context.device.take(dtype::fp32, {16, 6, 1, 2});
  reference.fill_seeded(latent, {});
  auto const decode = [&](std::int64_t chunk_frames) {
    auto const video = context.device.take(dtype::fp32, wan::video_shape(latent.shape));
    reference.fill_bytes(video, poison_byte);
    wan::decode_video(context, weights, video, latent, chunk_frames);
    return context.values_of(video);
  };
  return combine({{"frame cache against one pass",
                   ops::check_against_reference(decode(1), decode(5), fp32_stage_limit)}});
}

output_check check_long_attention(ops::backend& device, dtype type) {
  auto const attended_on = [](ops::backend& backend, dtype operands) {
    ops::context context{backend, {.device_bytes = std::size_t{10} << 20U}};
    operand_maker make{context, operands, kernel_size::small};
    // Two heads, and one query and one key more than whole tiles hold.
    auto const out = make.output({129, 2, models::wan::dit_shape{}.head_dim});
    auto const pairs = make.input({ops::long_sequence_keys + 1, 2, out.shape[1], out.width()});
    backend.fill_bytes(out, poison_byte);
    backend.attention(out, {make.input(out.shape), pairs.at(1, 0), pairs.at(1, 1), 0.1F});
    return context.values_of(out);
  };
  ops::reference_backend reference;
  return ops::check_against_reference(attended_on(device, type),
                                      attended_on(reference, dtype::fp32),
                                      type == dtype::fp32 ? fp32_stage_limit : bf16_kernel_limit);
}

}  // namespace perflane::bench
