#include "models/wan/denoiser.hpp"

#include "models/wan/scheduler.hpp"

namespace perflane::models::wan {

denoiser::denoiser(ops::context& context, dit_shape const& shape, weight_source const& weights,
                   generation const& request)
    : context_{&context},
      steps_{request.steps},
      guidance_{request.is_guided() ? request.guidance : 1.0},
      sigmas_{flow_sigmas(request.steps, request.flow_shift)},
      dit_{context,
           shape,
           weights,
           request.type,
           request.latent_shape(shape),
           timesteps_of(sigmas_)} {}

void denoiser::denoise(denoising_tensors const& data, comm::rank* rank) const {
  auto& memory = context_->device;
  ops::arena::scope const temporaries{memory};
  std::vector<dit::text_context> texts;
  std::vector<ops::weighted> velocity;  // negative + guidance * (positive - negative)
  for (std::int64_t i = 0; i < data.texts.shape[0]; ++i) {
    texts.push_back(dit_.embed_text(data.texts[i]));
    velocity.push_back(
        {i == 0 ? guidance_ : 1 - guidance_, memory.take(dtype::fp32, data.latent.shape)});
  }
  unipc const scheduler{*context_, sigmas_, data.latent.shape};

  context_->ops.copy(data.latent, data.noise);
  for (int step = 0; step < steps_; ++step) {
    ops::arena::scope const of_this_step{memory};
    auto const modulation = dit_.embed_step(step);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      dit_.predict(velocity[i].values, data.latent, texts[i], modulation, rank);
    }
    scheduler.step(step, data.latent, velocity);
  }
}

void denoiser::first_pass(denoising_tensors const& data, comm::rank* rank) const {
  ops::arena::scope const temporaries{context_->device};
  auto const text = dit_.embed_text(data.texts[0]);
  dit_.predict(data.latent, data.noise, text, dit_.embed_step(0), rank);
}

}  // namespace perflane::models::wan
