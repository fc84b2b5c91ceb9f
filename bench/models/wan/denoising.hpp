#pragma once

#include <vector>

#include "models/wan/scheduler.hpp"

namespace perflane::models::wan {

/// What denoising reads and writes, on one rank.
struct denoising_tensors {
  ops::tensor noise;   ///< FP32 [channels, frames, height, width].
  ops::tensor texts;   ///< [prompts, text_rows, text_dim], the negative prompt second.
  ops::tensor latent;  ///< The result, in the noise's type and shape.
};

/// Queues the denoising loop: a DiT, with classifier-free guidance if there are two texts, and
/// UniPC. `more` is passed on to each of the DiT's passes.
template <typename Dit, typename... More>
void run_denoising(ops::context& context, Dit const& network, std::vector<double> const& sigmas,
                   double guidance, denoising_tensors const& data, More... more) {
  ops::arena::scope const temporaries{context.device};
  double const positive = data.texts.shape[0] > 1 ? guidance : 1.0;
  std::vector<typename Dit::text_context> texts;
  std::vector<ops::weighted> velocity;  // negative + guidance * (positive - negative)
  for (std::int64_t i = 0; i < data.texts.shape[0]; ++i) {
    texts.push_back(network.embed_text(data.texts[i]));
    velocity.push_back(
        {i == 0 ? positive : 1 - positive, context.device.take(dtype::fp32, data.latent.shape)});
  }
  unipc const scheduler{context, sigmas, data.latent.shape};

  context.ops.copy(data.latent, data.noise);
  for (int step = 0; step + 1 < std::ssize(sigmas); ++step) {
    ops::arena::scope const of_this_step{context.device};
    auto const start = network.start_step(step, data.latent, more...);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      network.predict(velocity[i].values, start, texts[i], more...);
    }
    scheduler.step(step, data.latent, velocity);
  }
}

}  // namespace perflane::models::wan
