#pragma once

// Metrics that several families report, so that each has one name and unit everywhere.

#include <string>
#include <utility>

#include <perflane/workload.hpp>

namespace perflane::bench {

[[nodiscard]] inline metric bandwidth_metric(std::string name, bool gated, std::string peak = {},
                                             double peak_load = 1.0) {
  return {.name = std::move(name),
          .unit = "GB/s",
          .direction = better::higher,
          .kind = metric_kind::memory_bandwidth,
          .gated = gated,
          .peak = std::move(peak),
          .peak_load = peak_load};
}

[[nodiscard]] inline metric compute_metric(std::string name, bool gated, std::string peak,
                                           double peak_load = 1.0) {
  return {.name = std::move(name),
          .unit = "TFLOPS",
          .direction = better::higher,
          .kind = metric_kind::compute,
          .gated = gated,
          .peak = std::move(peak),
          .peak_load = peak_load};
}

/// How fast a whole model works, in samples or tokens a second.
[[nodiscard]] inline metric model_rate_metric(std::string name, std::string unit, bool gated) {
  return {.name = std::move(name),
          .unit = std::move(unit),
          .direction = better::higher,
          .kind = metric_kind::model_latency,
          .gated = gated};
}

/// A time that is no part of a sample's split into stages.
[[nodiscard]] inline metric time_metric(std::string name, bool gated) {
  return {.name = std::move(name), .unit = "s", .gated = gated};
}

[[nodiscard]] inline metric stage_time_metric(std::string name, bool gated) {
  return {.name = std::move(name), .unit = "s", .kind = metric_kind::stage_time, .gated = gated};
}

[[nodiscard]] inline metric peak_memory_metric(bool gated) {
  return {.name = "peak_memory_gb", .unit = "GB", .kind = metric_kind::peak_memory, .gated = gated};
}

/// The energy of one sample, which the runner derives from the GPU's measured power.
[[nodiscard]] inline metric energy_metric() {
  return {.name = "energy_j",
          .unit = "J",
          .kind = metric_kind::efficiency,
          .gated = false,
          .energy_over = "time_s"};
}

}  // namespace perflane::bench
