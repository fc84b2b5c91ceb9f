#pragma once

#include <span>
#include <vector>

namespace perflane {

// Each needs at least one value.

/// Of an even count, the mean of the middle two.
[[nodiscard]] double median(std::vector<double> values);
[[nodiscard]] double mean(std::span<double const> values);

/// Sample standard deviation over the mean; 0 for a single value or a mean of 0.
[[nodiscard]] double deviation(std::span<double const> values);

}  // namespace perflane
