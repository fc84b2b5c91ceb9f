#pragma once

// AdamW with loss scaling, as torch.optim.AdamW and torch.amp.GradScaler define them. The host and
// the GPU share this arithmetic.

#include <cmath>
#include <cstdint>

#include <perflane/seeded.hpp>

#include "ops/tensor.hpp"

namespace perflane::ops {

/// The hyperparameters of AdamW and of its loss scaling.
struct adamw {
  float learning_rate = 1e-3F;
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  float weight_decay = 0.01F;
  /// Dynamic loss scaling: a step with a gradient that is not finite is skipped, and halves the
  /// loss scale.
  bool scales_loss = false;
  float growth_interval = 2000;  ///< Updates in a row after which the loss scale doubles.
};

/// The optimizer's counters and loss scale. They lie on the device, so that one captured step
/// serves all steps.
struct optimizer_progress {
  static constexpr std::int64_t fields = 4;

  PERFLANE_HOST_DEVICE void advance(adamw const& how) {
    bool const skipped = found_inf != 0;
    updates += skipped ? 0.0F : 1.0F;
    growth_tracker += 1;
    if (skipped || (how.scales_loss && growth_tracker >= how.growth_interval)) {
      loss_scale *= skipped ? 0.5F : 2.0F;
      growth_tracker = 0;
    }
    found_inf = 0;
  }

  float loss_scale = 1;
  float updates = 0;         ///< The number of steps that were not skipped.
  float growth_tracker = 0;  // Updates since the loss scale last changed.
  float found_inf = 0;       ///< 1 within a step that is being skipped.
};

/// The tensors that adamw_step updates. The first four are dense FP32 vectors of one size, a
/// multiple of 4.
struct optimizer_state {
  tensor weights;
  tensor gradients;  ///< The gradients times the loss scale.
  tensor exp_avg;
  tensor exp_avg_sq;
  /// A copy of the first so many weights in the activations' type. Its size is a multiple of 4.
  tensor cast_weights;
  tensor progress;  ///< An optimizer_progress, as FP32 [fields].
};

/// Applies one step of AdamW to one weight and its two moments.
class adamw_update {
 public:
  PERFLANE_HOST_DEVICE adamw_update(adamw const& how, optimizer_progress const& before)
      : how_{how},
        unscale_{1 / before.loss_scale},
        step_size_{how.learning_rate / (1 - powf(how.beta1, before.updates + 1))},
        bias_correction2_{1 / (1 - powf(how.beta2, before.updates + 1))} {}

  PERFLANE_HOST_DEVICE void operator()(float& weight, float& exp_avg, float& exp_avg_sq,
                                       float scaled_gradient) const {
    float const gradient = scaled_gradient * unscale_;
    exp_avg = how_.beta1 * exp_avg + (1 - how_.beta1) * gradient;
    exp_avg_sq = how_.beta2 * exp_avg_sq + (1 - how_.beta2) * gradient * gradient;
    weight = weight * (1 - how_.learning_rate * how_.weight_decay) -
             step_size_ * exp_avg / (sqrtf(exp_avg_sq * bias_correction2_) + how_.epsilon);
  }

 private:
  adamw how_;
  float unscale_;
  float step_size_;
  float bias_correction2_;
};

}  // namespace perflane::ops
