#pragma once

#include <vector>

#include "models/wan/dit.hpp"
#include "models/wan/generation.hpp"

namespace perflane::models::wan {

/// What denoising reads and writes, on one rank.
struct denoising_tensors {
  ops::tensor noise;   ///< FP32 [channels, frames, height, width].
  ops::tensor texts;   ///< [prompts, text_rows, width], the negative prompt second.
  ops::tensor latent;  ///< As the noise.
};

/// The DiT under guidance and the scheduler. With a `rank`, it does that rank's share of each pass;
/// both ranks then have all of the result.
class denoiser {
 public:
  denoiser(ops::context& context, dit_shape const& shape, weight_source const& weights,
           generation const& request);

  /// Every step, from the noise to the latent.
  void denoise(denoising_tensors const& data, comm::rank* rank = nullptr) const;

  /// For checks: the first pass alone, which leaves its velocity in the latent.
  void first_pass(denoising_tensors const& data, comm::rank* rank = nullptr) const;

 private:
  ops::context* context_;
  int steps_;
  double guidance_;
  std::vector<double> sigmas_;
  dit dit_;
};

}  // namespace perflane::models::wan
