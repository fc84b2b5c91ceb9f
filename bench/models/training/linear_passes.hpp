#pragma once

#include "models/training/parameters.hpp"

namespace perflane::models {

/// A linear layer at one place in the model, with what its backward pass reads.
struct linear_site {
  ops::linear_weights weights;
  ops::tensor input;  ///< [rows, in]
  adapter lora;
  ops::tensor low_rank;  ///< With an adapter: input a^T, [rows, parts * rank].
};

enum class write_mode { replace, add };

/// Both passes of a linear layer, whether it is trained, frozen, adapted or held in NF4.
class linear_passes {
 public:
  /// The context and the weights must outlive this object.
  linear_passes(ops::context& context, parameters const& weights, float adapter_factor)
      : context_{&context}, weights_{&weights}, adapter_factor_{adapter_factor} {}

  void forward(ops::tensor const& out, linear_site const& site,
               write_mode how = write_mode::replace) const;

  /// Computes `input_gradient` from the output's `gradient`. It also adds to the gradients of the
  /// layer's trained weights, and reads the site's input only for those.
  void backward(ops::tensor const& input_gradient, linear_site const& site,
                ops::tensor const& gradient, write_mode how = write_mode::replace) const;

 private:
  void adapter_backward(ops::tensor const& input_gradient, linear_site const& site,
                        ops::tensor const& gradient) const;

  ops::context* context_;
  parameters const* weights_;
  float adapter_factor_;
};

}  // namespace perflane::models
