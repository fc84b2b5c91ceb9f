#pragma once

#include <span>
#include <string>

#include "formats/exported.hpp"

namespace perflane {

/// Google Benchmark's JSON for one machine: a repetition for each sample, with the other metrics
/// as counters. A failed run is left out, since the format could give it only a time of 0.
/// Throws input_error if that leaves nothing.
[[nodiscard]] std::string google_benchmark_json(std::span<record const> records,
                                                omission_sink const& tell);

}  // namespace perflane
