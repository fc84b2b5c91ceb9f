#pragma once

// What a diffusion pipeline needs. Each has three stages: the text, the denoising and the decoding.

#include <array>
#include <cstddef>

#include "ops/dry/dry_backend.hpp"

namespace perflane::models {

inline constexpr std::size_t pipeline_stages = 3;
using stage_list = std::array<ops::work, pipeline_stages>;

struct pipeline_cost {
  ops::memory_plan memory;
  std::array<double, pipeline_stages> flops{};
};

/// Finds a pipeline's memory and FLOPs on the dry back end, and any tensor that is missing from the
/// checkpoint.
template <typename Pipeline, typename Checkpoint, typename Request>
[[nodiscard]] pipeline_cost dry_pass_of(Checkpoint const& model, Request const& request) {
  ops::dry_backend counter;
  ops::context context{counter, ops::dry_backend::unlimited};
  Pipeline const rehearsal{context, model, request};
  pipeline_cost cost;
  for (std::size_t i = 0; auto const& stage : rehearsal.stages()) {
    stage();
    cost.flops.at(i++) = counter.take_flops();
  }
  cost.memory = context.peak();
  return cost;
}

}  // namespace perflane::models
