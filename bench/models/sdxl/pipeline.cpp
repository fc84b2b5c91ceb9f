#include "models/sdxl/pipeline.hpp"

#include <cmath>
#include <utility>

#include "common/seeded_normal.hpp"
#include "models/sinusoids.hpp"
#include "models/weights/safetensors.hpp"

namespace perflane::models::sdxl {
namespace {

std::vector<float> noise_of_images(std::uint64_t first_seed, ops::dims const& shape) {
  std::vector<float> noise(shape.product());
  auto const each = noise.size() / shape[0];
  for (std::size_t i = 0; i < noise.size(); ++i) {
    noise[i] = seeded_normal(first_seed + i / each, i % each);
  }
  return noise;
}

}  // namespace

checkpoint checkpoint::seeded(model_shape shape) {
  auto const source = std::make_shared<seeded_weights const>();
  return {std::move(shape), {source, source}, source, source};
}

checkpoint checkpoint::open(std::filesystem::path const& folder) {
  auto const part = [&](char const* name) {
    return std::make_shared<safetensors const>(folder / name);
  };
  return {read_model_shape(folder),
          {part("text_encoder"), part("text_encoder_2")},
          part("unet"),
          part("vae")};
}

pipeline::pipeline(ops::context& context, checkpoint const& model, generation const& request)
    : context_{&context},
      guidance_{request.guidance},
      schedule_{model.shape.noise, request.steps},
      texts_{context.device.take(
          request.type,
          {request.is_guided() ? 2 : 1, model.shape.text[0].positions, model.shape.unet.text_dim})},
      first_text_width_{model.shape.text[0].hidden_size},
      unet_{context, model.shape.unet, *model.unet, request.type, texts_.shape},
      vae_{context, model.shape.vae, *model.vae, request.type} {
  auto const& shape = model.shape;
  auto const prompts = texts_.shape[0];
  for (std::size_t i = 0; i < shape.text.size(); ++i) {
    std::array const both{request.prompt.at(i), request.negative_prompt.at(i)};
    encoders_.emplace_back(context, shape.text.at(i), *model.text.at(i), request.type,
                           std::span{both}.first(prompts));
  }
  pooled_ = context.device.take(request.type, {prompts, shape.unet.pooled_dim});

  auto const height = static_cast<float>(request.height);
  auto const width = static_cast<float>(request.width);
  size_sinusoids_ = context.constant({size_conditions * shape.unet.size_embedding_dim}, [&] {
    return sinusoids(std::array{height, width, 0.0F, 0.0F, height, width},
                     shape.unet.size_embedding_dim);
  });
  time_ = context.device.take(request.type, {prompts, shape.unet.levels.front().channels});
  step_sinusoids_ = context.constant({request.steps, time_.width()},
                                     [&] { return sinusoids(schedule_.times, time_.width()); });

  ops::dims const latent{request.batch, request.height / shape.vae.ratio(),
                         request.width / shape.vae.ratio(), latent_channels};
  noise_ = context.constant(latent, [&] { return noise_of_images(request.seed, latent); });
  scaled_latents_ = context.device.take(dtype::fp32, latent);
  prediction_ = context.device.take(dtype::fp32, repeated(noise_, prompts).shape);
  latents_ = context.device.take(dtype::fp32, latent);
  images_ = context.device.take(request.type, {request.batch, request.height, request.width, 3});
}

void pipeline::encode_prompts() const {
  encoders_[0].encode(texts_.slice(2, 0, first_text_width_), {});
  encoders_[1].encode(texts_.slice(2, first_text_width_, texts_.width() - first_text_width_),
                      pooled_);
}

void pipeline::read_prompts() const {
  ops::arena::scope const temporaries{context_->device};
  auto const conditions = take_like(*context_, pooled_, pooled_.width() + size_sinusoids_.size());
  context_->ops.copy(conditions.slice(1, 0, pooled_.width()), pooled_);
  context_->ops.copy(conditions.slice(1, pooled_.width(), size_sinusoids_.size()),
                     repeated(size_sinusoids_, pooled_.shape[0]));
  unet_.read_prompts(texts_, conditions);
}

/// One pass of the UNet over the batch with each prompt.
void pipeline::predict_noise() const {
  ops::arena::scope const temporaries{context_->device};
  auto const& all = prediction_.shape;
  ops::dims const padded{all[0] * all[1], all[2], all[3], padded_channels};
  auto const unpadded = [&](ops::tensor const& x) {
    return x.reshape({all[0], all[1], all[2], all[3], x.width()}).slice(4, 0, latent_channels);
  };
  auto const input = context_->device.take(texts_.type, padded);
  auto const output = context_->device.take(texts_.type, padded);
  context_->ops.fill_bytes(input, 0);
  context_->ops.copy(unpadded(input), repeated(scaled_latents_, all[0]));
  unet_.predict(output, input, time_);
  context_->ops.copy(prediction_, unpadded(output));
}

void pipeline::denoise() const {
  auto& device = context_->ops;
  auto const& sigmas = schedule_.sigmas;
  auto const prompts = texts_.shape[0];
  read_();
  device.weighted_sum(latents_, std::array{ops::weighted{sigmas[0], noise_}});
  for (std::int64_t step = 0; step < std::ssize(schedule_.times); ++step) {
    device.weighted_sum(scaled_latents_,
                        std::array{ops::weighted{1 / std::hypot(sigmas[step], 1.0), latents_}});
    device.copy(time_, repeated(step_sinusoids_[step], prompts));
    predict_();

    // The guided noise is negative + guidance * (positive - negative).
    double const stride = sigmas[step + 1] - sigmas[step];
    double const guidance = prompts == 2 ? guidance_ : 1.0;
    std::array const terms{ops::weighted{1.0, latents_},
                           ops::weighted{stride * guidance, prediction_[0]},
                           ops::weighted{stride * (1 - guidance), prediction_[prompts - 1]}};
    device.weighted_sum(latents_, terms);
  }
}

void pipeline::predict_for_equal_images() const {
  context_->ops.copy(scaled_latents_, repeated(noise_[0], noise_.shape[0]));
  predict_();
}

void pipeline::decode_singly() const {
  for (std::int64_t i = 0; i < images_.shape[0]; ++i) {
    vae_.decode(images_[i], latents_[i]);
  }
}

stage_list pipeline::stages() const {
  return {[this] { encode_text(); }, [this] { denoise(); }, [this] { decode(); }};
}

void pipeline::capture() {
  for (auto* const part : {&encode_, &read_, &predict_, &decode_}) {
    *part = context_->ops.capture(*part);
  }
}

pipeline_cost dry_pass(checkpoint const& model, generation const& request) {
  return dry_pass_of<pipeline>(model, request);
}

}  // namespace perflane::models::sdxl
