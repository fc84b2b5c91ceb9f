#include "models/wan/denoiser.hpp"

#include <algorithm>

namespace perflane::models::wan {
namespace {

/// The rows that are padding in every text. With one length for all, they share their plans.
std::int64_t padding_rows_of(generation const& request) {
  auto const negative = request.is_guided() ? std::ssize(request.negative_prompt) : 0;
  return request.text_rows - std::max<std::int64_t>({1, std::ssize(request.prompt), negative});
}

}  // namespace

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
           timesteps_of(sigmas_),
           padding_rows_of(request)} {}

void denoiser::denoise(denoising_tensors const& data, comm::rank* rank) const {
  run_denoising(*context_, dit_, sigmas_, guidance_, data, rank);
}

void denoiser::first_pass(denoising_tensors const& data, comm::rank* rank) const {
  ops::arena::scope const temporaries{context_->device};
  auto const text = dit_.embed_text(data.texts[0]);
  dit_.predict(data.latent, dit_.start_step(0, data.noise, rank), text, rank);
}

}  // namespace perflane::models::wan
