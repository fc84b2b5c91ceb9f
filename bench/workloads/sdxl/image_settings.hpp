#pragma once

#include <string>
#include <string_view>

#include <perflane/settings.hpp>

#include "models/sdxl/pipeline.hpp"
#include "ops/backend_choice.hpp"

namespace perflane::bench {

/// Padded ids that stand in for CLIP's: its start, a seeded token for every four bytes, its end.
[[nodiscard]] models::token_list stand_in_clip_tokens(std::string_view text,
                                                      models::sdxl::clip_shape const& shape);

/// What a config of `sdxl-t2i` asks for. Reading it touches no GPU, and throws bad_setting.
struct image_settings {
  explicit image_settings(workload_config& config);

  backend_choice backend;
  models::sdxl::checkpoint model;
  std::string weights;  ///< Where they come from, in words.
  bool has_tokenizers = false;
  models::sdxl::generation request;
  models::pipeline_cost cost;
};

}  // namespace perflane::bench
