#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace perflane {

// Each function needs at least one value.

/// The middle value, or for an even count the mean of the middle two.
[[nodiscard]] double median(std::vector<double> values);
[[nodiscard]] double mean(std::span<double const> values);

/// The standard deviation of a sample; 0 for a single value.
[[nodiscard]] double standard_deviation(std::span<double const> values);

/// The standard deviation over the mean; 0 for a mean of 0.
[[nodiscard]] double deviation(std::span<double const> values);

/// The value that Student's t exceeds with probability `tail`.
[[nodiscard]] double student_t_bound(double tail, std::size_t degrees_of_freedom);

}  // namespace perflane
