#pragma once

#include <cstdint>

#include "ops/backend.hpp"

namespace perflane::bench {

/// Fills [images, ...] with the images numbered from `first` on. Each is uniform noise, about as
/// random bytes are once BLIP-2's processor has normalised them.
inline void fill_images(ops::backend& device, ops::tensor const& pixels, std::int64_t first) {
  for (std::int64_t i = 0; i < pixels.shape[0]; ++i) {
    device.fill_seeded(
        pixels[i],
        {.seed = static_cast<std::uint64_t>(first + i), .centre = 0.2F, .half_width = 1.85F});
  }
}

}  // namespace perflane::bench
