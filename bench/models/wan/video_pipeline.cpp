#include "models/wan/video_pipeline.hpp"

#include <algorithm>

#include "common/seeded_normal.hpp"

namespace perflane::models::wan {
namespace {

std::vector<float> gaussian_noise(std::uint64_t seed, std::int64_t count) {
  std::vector<float> noise(count);
  for (std::size_t i = 0; i < noise.size(); ++i) {
    noise[i] = seeded_normal(seed, i);
  }
  return noise;
}

}  // namespace

void video_pipeline::load_shared_parts(vae_shape const& shape, weight_source const& weights,
                                       generation const& request, std::int64_t vocab_size,
                                       std::int64_t text_dim) {
  vae_.emplace(*context_, shape, weights, request.type);
  auto ids = request.prompt;
  if (request.is_guided()) {
    ids.insert(ids.end(), request.negative_prompt.begin(), request.negative_prompt.end());
  }
  ops::require(std::ranges::all_of(ids, [&](auto id) { return id >= 0 && id < vocab_size; }),
               "a token id is outside the vocabulary");
  token_ids_ = context_->constant(ops::host_view(ids));

  auto& memory = context_->device;
  auto const sizes = request.latent_shape(std::ssize(shape.latent_mean));
  data_.noise =
      context_->constant(sizes, [&] { return gaussian_noise(request.seed, sizes.product()); });
  data_.texts = memory.take(request.type, {request.prompt_count(), request.text_rows, text_dim});
  data_.latent = memory.take(dtype::fp32, sizes);
  video_ = memory.take(request.type, video_shape(sizes));
}

void video_pipeline::decode() const { decode_video(*context_, *vae_, video_, data_.latent); }

stage_list video_pipeline::stages() const {
  return {[this] { encode_text(); }, [this] { denoise(); }, [this] { decode(); }};
}

}  // namespace perflane::models::wan
