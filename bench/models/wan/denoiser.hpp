#pragma once

#include <vector>

#include "models/wan/dit.hpp"
#include "models/wan/generation.hpp"

namespace perflane::models::wan {

/// What denoising reads and writes, on one rank.
struct denoising_tensors {
  ops::tensor noise;   ///< FP32 [channels, frames, height, width].
  ops::tensor texts;   ///< [prompts, text_rows, text_dim], the negative prompt second.
  ops::tensor latent;  ///< The result, in the noise's type and shape.
};

/// The denoising loop: the DiT with classifier-free guidance, and the scheduler. With a `rank`, it
/// does that rank's share of each pass; both ranks then have all of the result.
class denoiser {
 public:
  denoiser(ops::context& context, dit_shape const& shape, weight_source const& weights,
           generation const& request);

  /// Queues every step, from the noise to the latent.
  void denoise(denoising_tensors const& data, comm::rank* rank = nullptr) const;

  /// Queues the DiT's first pass alone, for checks. It leaves its velocity in the latent.
  void first_pass(denoising_tensors const& data, comm::rank* rank = nullptr) const;

 private:
  ops::context* context_;
  int steps_;
  double guidance_;
  std::vector<double> sigmas_;
  dit dit_;
};

}  // namespace perflane::models::wan
