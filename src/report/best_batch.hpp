#pragma once

#include <span>
#include <string>
#include <vector>

#include "record/summary.hpp"

namespace perflane {

/// Whether best_batches() may use a run, as far as its summary tells.
[[nodiscard]] bool may_be_in_sweep(record_summary const& run);

/// A sentence for each config whose axis `batch` has several sound results with a `throughput`. It
/// names the batch with the most throughput, and the one with the most for each GB of its peak
/// memory. On each device, only the version and the hardware of the newest result count.
[[nodiscard]] std::vector<std::string> best_batches(std::span<record const> results);

}  // namespace perflane
