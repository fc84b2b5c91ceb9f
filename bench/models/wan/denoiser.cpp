#include "models/wan/denoiser.hpp"

namespace perflane::models::wan {

denoiser::denoiser(ops::context& context, dit_shape const& shape, weight_source const& weights,
                   generation const& request)
    : context_{&context},
      guidance_{request.guidance},
      sigmas_{flow_sigmas(request.steps, request.flow_shift)},
      dit_{context,
           shape,
           weights,
           request.type,
           request.latent_shape(shape.channels),
           timesteps_of(sigmas_)} {}

void denoiser::denoise(denoising_tensors const& data, comm::rank* rank) const {
  run_denoising(*context_, dit_, sigmas_, guidance_, data, rank);
}

void denoiser::first_pass(denoising_tensors const& data, comm::rank* rank) const {
  ops::arena::scope const temporaries{context_->device};
  auto const text = dit_.embed_text(data.texts[0]);
  dit_.predict(data.latent, dit_.start_step(0, data.noise, rank), text, rank);
}

}  // namespace perflane::models::wan
