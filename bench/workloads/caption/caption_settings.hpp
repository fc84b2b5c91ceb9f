#pragma once

#include "models/blip2/captioner.hpp"
#include "models/weights/checkpoint.hpp"
#include "ops/backend_choice.hpp"

namespace perflane::bench {

/// A config of the `image-captioning` workload.
struct caption_settings {
  /// Throws bad_setting, also for a model folder that lacks a file or a tensor.
  explicit caption_settings(workload_config& config);

  backend_choice backend;
  models::checkpoint<models::blip2::model_shape> model;
  models::blip2::caption_request request;
  std::int64_t images;
  ops::memory_plan memory;
};

}  // namespace perflane::bench
