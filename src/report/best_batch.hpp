#pragma once

#include <span>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace perflane {

/// A sentence for each config whose axis `batch` has several results with a `throughput`. It names
/// the batch with the most throughput, and the one with the most for each GB of its peak memory.
[[nodiscard]] std::vector<std::string> best_batches(std::span<record const> results);

}  // namespace perflane
