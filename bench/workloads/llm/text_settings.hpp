#pragma once

#include "models/decoder/checkpoint.hpp"
#include "models/decoder/generator.hpp"
#include "ops/backend_choice.hpp"

namespace perflane::bench {

/// A config of the `text-generation` workload.
struct text_settings {
  /// Throws bad_setting, also for a model folder that lacks a file or a tensor.
  explicit text_settings(workload_config& config);

  backend_choice backend;
  models::decoder_checkpoint model;
  models::weight_types types;
  models::text_request request;
  ops::memory_plan memory;
};

}  // namespace perflane::bench
