#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <perflane/settings.hpp>

#include "models/wan/video_pipeline.hpp"
#include "ops/backend_choice.hpp"

namespace perflane::bench {

/// What a config calls a published model whose shapes are built in.
struct video_model_names {
  std::string_view hub;    ///< As `model.model_path`, where it means seeded weights.
  std::string_view title;  ///< In records.
  std::string_view size;   ///< As `params.shape`.
};

/// What the config of any text-to-video model says, in FastVideo's keys.
struct video_job {
  /// Throws bad_setting.
  video_job(workload_config& config, video_model_names const& names,
            models::wan::generation defaults);

  backend_choice backend;
  bool is_tiny;
  std::filesystem::path folder;  ///< Empty for seeded weights.
  std::string weights;           ///< Where the weights come from, in words.
  std::string negative_prompt;
  models::wan::generation request;

  // A model's own settings fill these in, and the request's token ids.
  bool has_tokenizer = false;  ///< Without one, the prompts' ids are stand-ins.
  models::pipeline_cost cost;
};

/// Stand-ins for a tokenizer's ids: one for every four bytes and one for the end, drawn from the
/// text.
[[nodiscard]] std::vector<std::int32_t> stand_in_tokens(std::string_view text,
                                                        std::int64_t vocab_size,
                                                        std::int64_t max_tokens);

}  // namespace perflane::bench
