#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/training/trained_decoder.hpp"

namespace perflane::models {

/// The tokens of sample number `index`: at least two, and at most the recipe's.
using sample_source = std::function<std::vector<std::int32_t>(std::int64_t index)>;

struct training_log {
  /// Each step's loss before its update: the mean over all its targets.
  std::vector<float> losses;
  std::int64_t skipped_steps = 0;
  float loss_scale = 1;  ///< The loss scale after the last step.
  double forward_s = 0.0;
  double backward_s = 0.0;
  double optimizer_s = 0.0;
};

/// Trains a decoder on a fixed run of samples.
class trainer {
 public:
  /// The samples of all `steps` are read now, into the host's arena.
  trainer(ops::context& context, decoder_shape const& shape, starting_weights start,
          training_recipe const& recipe, std::int64_t steps, sample_source const& samples);
  trainer(trainer const&) = delete;
  trainer& operator=(trainer const&) = delete;
  ~trainer() = default;

  /// Plans a batch's two passes and the update, by running each once, and captures them.
  void capture_passes();

  /// Trains and times the first `steps` steps from the starting weights, with no wait between them.
  [[nodiscard]] training_log train(std::int64_t steps);

  /// The loss on a step's samples, with the weights as they are now.
  [[nodiscard]] float loss_of(std::int64_t step);
  /// Runs both passes over a step's samples, and adds to the gradients.
  void add_gradients(std::int64_t step);
  void update() { update_(); }

  [[nodiscard]] parameters const& weights() const noexcept { return weights_; }
  /// The tokens in the samples of all steps, without their padding.
  [[nodiscard]] std::int64_t tokens() const noexcept { return tokens_; }

 private:
  void store_step(std::int64_t step, sample_source const& samples);
  void forward(std::int64_t step, std::int64_t batch);

  ops::context* context_;
  training_recipe recipe_;
  parameters weights_;
  trained_decoder model_;
  // INT32: a batch's tokens, then its targets, then its step's count of targets.
  ops::tensor inputs_;
  // Every batch's inputs, on the host: [steps, accumulation, the size of inputs_].
  ops::tensor all_inputs_;
  ops::tensor row_losses_;
  ops::tensor step_losses_;
  std::int64_t tokens_ = 0;
  ops::work forward_;
  ops::work backward_;
  ops::work update_;
};

}  // namespace perflane::models
