#pragma once

#include <array>
#include <vector>

#include "ops/context.hpp"

namespace perflane::models::wan {

/// FastVideo's noise levels, from nearly 1 down to 0: one more than there are steps.
[[nodiscard]] std::vector<double> flow_sigmas(int steps, double shift);

/// The integer timestep that the DiT gets at each step.
[[nodiscard]] std::vector<int> timesteps_of(std::vector<double> const& sigmas);

/// Flow-matching UniPC of order 2, variant bh2, predicting the clean latent. Every update is a
/// weighted sum of latents whose weights follow from the schedule, so nothing is read back.
class unipc {
 public:
  /// Takes its state, four latents, from the device's arena.
  unipc(ops::context& context, std::vector<double> sigmas, ops::dims const& latent);

  /// Moves `x` from step `index` to the next, given the velocity as a sum of up to three terms.
  /// Steps must come in order.
  void step(int index, ops::tensor const& x, std::vector<ops::weighted> velocity) const;

 private:
  void correct(int index) const;
  void predict(int index, ops::tensor const& x) const;
  /// The log of signal over noise.
  [[nodiscard]] double lambda(int index) const;
  [[nodiscard]] ops::tensor const& clean(int index) const {
    return clean_.at(index % clean_.size());
  }

  ops::backend* ops_;
  std::vector<double> sigmas_;
  ops::tensor corrected_;
  std::array<ops::tensor, 3> clean_;  // the last three steps' estimates of the clean latent
};

}  // namespace perflane::models::wan
