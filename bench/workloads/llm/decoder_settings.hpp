#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "models/decoder/checkpoint.hpp"
#include "models/decoder/decoder.hpp"
#include "ops/backend_choice.hpp"

namespace perflane::bench {

/// The most tokens that one of a config's lengths may give.
inline constexpr std::int64_t max_text_tokens = 1 << 17;

/// The params that choose a decoder and the formats of its weights.
struct decoder_settings {
  /// Throws bad_setting, also for a model folder that lacks a file.
  decoder_settings(workload_config& config, std::string_view default_model);

  /// Fits the model to texts of up to `length` tokens. If it cannot hold them, this rejects `key`
  /// with the words `problem`, the reason and `remedy`.
  void fit_length(std::int64_t length, settings const& params, std::string_view key,
                  std::string_view problem, std::string_view remedy);

  /// Sets up a workload's generators, whose memory stays taken.
  using rehearsal = std::function<void(ops::context&, models::decoder const&)>;
  /// Finds `memory` by a dry pass over the model, `rehearse` and the check by recomputing.
  void plan_memory(settings const& params, models::cache_size cache, rehearsal const& rehearse);

  /// What a workload's description has from the back end, the model and `memory`.
  [[nodiscard]] description describe() const;

  [[nodiscard]] char const* timing_note() const {
    return backend.on_gpu() ? "a CUDA graph for the prompts and one for each step, between events"
                            : "host clock";
  }

  backend_choice backend;
  models::decoder_checkpoint model;
  models::weight_types types;
  ops::memory_plan memory;
};

}  // namespace perflane::bench
