#pragma once

#include <cstdint>
#include <string>

#include "models/decoder/shape.hpp"
#include "ops/adamw.hpp"

namespace perflane::models {

enum class finetune_method {
  lora,   ///< Adapters on the queries, keys, values and attention's output. The rest is frozen.
  qlora,  ///< The same, with the layers' matrices in NF4.
  full,   ///< Every weight is trained.
};

struct training_recipe {
  finetune_method method = finetune_method::lora;
  dtype type = dtype::bf16;  ///< The type of activations and frozen weights. Trained ones are FP32.
  std::int64_t batch = 1;
  std::int64_t tokens = 2;        ///< Every sample is padded to this many.
  std::int64_t accumulation = 1;  ///< Batches in a step.
  std::int64_t rank = 16;
  float alpha = 32;  ///< An adapter's output counts alpha / rank times.
  ops::adamw optimizer;
  float first_loss_scale = 1;

  [[nodiscard]] std::int64_t rows() const noexcept { return batch * tokens; }
  [[nodiscard]] std::int64_t step_samples() const noexcept { return batch * accumulation; }
};

/// Names the feature of `shape` that this method cannot train; empty if it can be trained.
[[nodiscard]] std::string obstacle_to_training(decoder_shape const& shape, finetune_method method);

}  // namespace perflane::models
