#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace perflane::models {

/// The sinusoidal embedding of each number in `values`, [values, width]: cosines, then sines, whose
/// frequencies fall from 1 towards 1 / 10,000. It is how a diffusion model is told a time or a
/// size.
template <typename Numbers>
[[nodiscard]] std::vector<float> sinusoids(Numbers const& values, std::int64_t width) {
  std::vector<float> table;
  auto const half = width / 2;
  for (double const value : values) {
    for (std::int64_t i = 0; i < width; ++i) {
      double const radians =
          value * std::pow(10'000.0, -static_cast<double>(i % half) / static_cast<double>(half));
      table.push_back(static_cast<float>(i < half ? std::cos(radians) : std::sin(radians)));
    }
  }
  return table;
}

}  // namespace perflane::models
