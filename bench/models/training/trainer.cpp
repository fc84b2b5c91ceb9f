#include "models/training/trainer.hpp"

#include <algorithm>

namespace perflane::models {

trainer::trainer(ops::context& context, decoder_shape const& shape, starting_weights start,
                 training_recipe const& recipe, std::int64_t steps, sample_source const& samples)
    : context_{&context},
      recipe_{recipe},
      weights_{context, shape, start, recipe},
      model_{context, shape, weights_, recipe},
      inputs_{context.device.take(dtype::int32, {2 * recipe.rows() + 1})},
      all_inputs_{context.host.take(dtype::int32, {steps, recipe.accumulation, inputs_.size()})},
      row_losses_{context.device.take(dtype::fp32, {recipe.rows()})},
      step_losses_{context.device.take(dtype::fp32, {steps})} {
  auto const checked_sample = [&](std::int64_t index) {
    auto sample = samples(index);
    ops::require(sample.size() >= 2 && std::ssize(sample) <= recipe.tokens,
                 "a sample is too short or too long");
    auto const [least, greatest] = std::ranges::minmax(sample);
    ops::require(least >= 0 && greatest < shape.vocab_size, "a token id is outside the vocabulary");
    return sample;
  };
  for (std::int64_t step = 0; step < steps && context.ops.holds_values(); ++step) {
    store_step(step, checked_sample);
  }

  auto const rows = recipe.rows();
  auto const tokens = inputs_.slice(0, 0, rows);
  ops::loss_targets const targets{inputs_.slice(0, rows, rows), inputs_.slice(0, 2 * rows, 1),
                                  weights_.loss_scale()};
  forward_ = [this, tokens, targets] { model_.forward(row_losses_, tokens, targets); };
  backward_ = [this, tokens] { model_.backward(tokens); };
  update_ = [this] { context_->ops.training().adamw_step(weights_.state(), recipe_.optimizer); };
}

void trainer::store_step(std::int64_t step, sample_source const& samples) {
  auto const rows = recipe_.rows();
  std::vector batches(recipe_.accumulation, std::vector<std::int32_t>(inputs_.size()));
  std::int32_t targets = 0;
  auto index = step * recipe_.step_samples();
  for (auto& inputs : batches) {
    std::fill_n(inputs.begin() + rows, rows, ops::no_target);
    for (std::int64_t first = 0; first < rows; first += recipe_.tokens) {
      auto const sample = samples(index++);
      std::ranges::copy(sample, inputs.begin() + first);
      std::copy(sample.begin() + 1, sample.end(), inputs.begin() + rows + first);
      targets += static_cast<std::int32_t>(sample.size() - 1);
      tokens_ += std::ssize(sample);
    }
  }
  for (std::int64_t batch = 0; auto& inputs : batches) {
    inputs.back() = targets;
    context_->ops.upload(all_inputs_[step][batch++], ops::host_view(inputs));
  }
}

void trainer::capture_passes() {
  context_->ops.fetch(inputs_, all_inputs_[0][0]);
  for (auto* const pass : {&forward_, &backward_, &update_}) {
    (*pass)();
    *pass = context_->ops.capture(*pass);
  }
  weights_.restart();
}

void trainer::forward(std::int64_t step, std::int64_t batch) {
  auto& ops = context_->ops;
  auto const loss = step_losses_.slice(0, step, 1);
  if (batch == 0) {
    ops.fill_bytes(loss, 0);
  }
  ops.fetch(inputs_, all_inputs_[step][batch]);
  forward_();
  ops.training().sum_rows(loss, row_losses_.reshape({recipe_.rows(), 1}));
}

float trainer::loss_of(std::int64_t step) {
  for (std::int64_t batch = 0; batch < recipe_.accumulation; ++batch) {
    forward(step, batch);
  }
  return context_->values_of(step_losses_.slice(0, step, 1)).front();
}

void trainer::add_gradients(std::int64_t step) {
  for (std::int64_t batch = 0; batch < recipe_.accumulation; ++batch) {
    forward(step, batch);
    backward_();
  }
}

training_log trainer::train(std::int64_t steps) {
  weights_.restart();
  training_log log;
  std::vector<double*> totals;  // Where each lap's time belongs.
  auto const step_laps = 2 * recipe_.accumulation + 1;
  auto const laps = context_->ops.time_laps(steps * step_laps, [&](std::size_t lap) {
    auto const step = static_cast<std::int64_t>(lap) / step_laps;
    auto const pass = static_cast<std::int64_t>(lap) % step_laps;
    if (pass == step_laps - 1) {
      update_();
      totals.push_back(&log.optimizer_s);
    } else if (pass % 2 == 0) {
      forward(step, pass / 2);
      totals.push_back(&log.forward_s);
    } else {
      backward_();
      totals.push_back(&log.backward_s);
    }
  });
  for (std::size_t lap = 0; lap < laps.size(); ++lap) {
    *totals[lap] += laps[lap];
  }
  log.losses = context_->values_of(step_losses_.slice(0, 0, steps));
  auto const progress = weights_.progress();
  log.skipped_steps = steps - static_cast<std::int64_t>(progress.updates);
  log.loss_scale = progress.loss_scale;
  return log;
}

}  // namespace perflane::models
