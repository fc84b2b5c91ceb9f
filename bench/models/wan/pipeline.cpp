#include "models/wan/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "common/seeded_normal.hpp"
#include "models/weights/safetensors.hpp"
#include "ops/dry/dry_backend.hpp"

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

checkpoint checkpoint::seeded(model_shape shape) {
  auto const source = std::make_shared<seeded_weights const>();
  return {std::move(shape), source, source, source};
}

checkpoint checkpoint::open(std::filesystem::path const& folder) {
  auto const part = [&](char const* name) {
    return std::make_shared<safetensors const>(folder / name);
  };
  return {read_model_shape(folder), part("text_encoder"), part("transformer"), part("vae")};
}

pipeline::pipeline(ops::context& context, checkpoint const& model, generation const& request)
    : context_{&context},
      request_{request},
      text_encoder_{context,           model.shape.text,       *model.text,
                    request.text_type, request.text_placement, request.text_rows},
      denoiser_{context, model.shape.dit, *model.dit, request},
      vae_{context, model.shape.vae, *model.vae, request.type} {
  auto ids = request.prompt;
  text_lengths_.push_back(std::ssize(ids));
  if (request.is_guided()) {
    ids.insert(ids.end(), request.negative_prompt.begin(), request.negative_prompt.end());
    text_lengths_.push_back(std::ssize(request.negative_prompt));
  }
  ops::require(std::ranges::all_of(
                   ids, [&](auto id) { return id >= 0 && id < model.shape.text.vocab_size; }),
               "a token id is outside the vocabulary");
  token_ids_ = context.constant(ops::host_view(ids));

  auto const shape = request.latent_shape(model.shape.dit);
  data_.noise =
      context.constant(shape, [&] { return gaussian_noise(request.seed, shape.product()); });
  data_.texts = context.device.take(
      request.type, {std::ssize(text_lengths_), request.text_rows, model.shape.text.hidden_size});
  data_.latent = context.device.take(dtype::fp32, shape);
  video_ = context.device.take(request.type, video_shape(shape));
}

void pipeline::encode_text() const {
  ops::arena::scope const temporaries{context_->device};
  auto const encoded =
      context_->device.take(request_.text_type, {token_ids_.size(), data_.texts.width()});
  text_encoder_.encode(encoded, token_ids_, text_lengths_);

  context_->ops.fill_bytes(data_.texts, 0);
  std::int64_t first = 0;
  for (std::int64_t i = 0; i < std::ssize(text_lengths_); first += text_lengths_[i++]) {
    context_->ops.copy(data_.texts[i].slice(0, 0, text_lengths_[i]),
                       encoded.slice(0, first, text_lengths_[i]));
  }
}

void pipeline::denoise() const { denoiser_.denoise(data_); }

void pipeline::decode() const { decode_video(*context_, vae_, video_, data_.latent); }

std::array<ops::work, pipeline::stage_count> pipeline::stages() const {
  return {[this] { encode_text(); }, [this] { denoise(); }, [this] { decode(); }};
}

pipeline_cost dry_pass(checkpoint const& model, generation const& request) {
  ops::dry_backend counter;
  ops::context context{counter, ops::dry_backend::unlimited};
  pipeline const rehearsal{context, model, request};
  pipeline_cost cost;
  std::ranges::transform(rehearsal.stages(), cost.flops.begin(), [&](auto const& stage) {
    stage();
    return counter.take_flops();
  });
  cost.memory = context.peak();
  return cost;
}

}  // namespace perflane::models::wan
