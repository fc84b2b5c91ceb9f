#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include <perflane/seeded.hpp>

namespace perflane {

/// Element `index` of a seed's standard normal values, by the Box-Muller transform.
[[nodiscard]] inline float seeded_normal(std::uint64_t seed, std::uint64_t index) {
  float const radius = std::sqrt(-2 * std::log(0.5F - 0.5F * seeded_uniform(seed, 2 * index)));
  return radius * std::cos(std::numbers::pi_v<float> * seeded_uniform(seed, 2 * index + 1));
}

}  // namespace perflane
