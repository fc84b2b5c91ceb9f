#pragma once

#include <array>

#include <fmt/format.h>

#include <perflane/timing.hpp>
#include <perflane/workload.hpp>

#include "models/pipeline_cost.hpp"

namespace perflane::bench {

using stage_names = std::array<char const*, models::pipeline_stages>;

/// Runs a pipeline once. The sample has its `latency`, and each stage's NAME_time_s and
/// NAME_tflops.
[[nodiscard]] inline sample time_stages(ops::backend& device, models::stage_list const& stages,
                                        stage_names const& names,
                                        models::pipeline_cost const& cost) {
  sample taken;
  taken.time_s = time_on_host([&] {
    for (std::size_t i = 0; i < stages.size(); ++i) {
      double const time_s = device.time(stages.at(i));
      taken.metrics[fmt::format("{}_time_s", names.at(i))] = time_s;
      taken.metrics[fmt::format("{}_tflops", names.at(i))] = cost.flops.at(i) / time_s * 1e-12;
    }
  });
  taken.metrics["latency"] = taken.time_s;
  return taken;
}

}  // namespace perflane::bench
