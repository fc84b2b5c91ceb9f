#include "workloads/diffusion/picture.hpp"

#include <algorithm>
#include <cmath>

#include <openssl/evp.h>

#include "support/picture_note.hpp"
#include "support/switch_variable.hpp"

#ifdef PERFLANE_HAVE_STB
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>
#endif

namespace perflane::bench {
namespace {

constexpr std::int64_t colours = 3;

/// A NaN becomes black.
std::uint8_t byte_of(float value) {
  return static_cast<std::uint8_t>(
      std::lround(127.5F * (std::fmin(std::fmax(value, -1.0F), 1.0F) + 1)));
}

#ifdef PERFLANE_HAVE_STB
std::string note_of(rgb_picture const& picture) {
  constexpr int quality = 85;
  std::vector<std::uint8_t> jpeg;
  auto const append = [](void* file, void* data, int size) {
    std::copy_n(static_cast<std::uint8_t*>(data), size,
                std::back_inserter(*static_cast<std::vector<std::uint8_t>*>(file)));
  };
  stbi_write_jpg_to_func(append, &jpeg, static_cast<int>(picture.width),
                         static_cast<int>(picture.height), colours, picture.bytes.data(), quality);
  std::string base64(jpeg.size() / 3 * 4 + 5, '\0');
  base64.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(base64.data()), jpeg.data(),
                                static_cast<int>(jpeg.size())));
  return std::string{picture_prefix} + base64;
}
#else
std::string note_of(rgb_picture const& /*picture*/) {
  return "not saved: install libstb-dev and run ./run again";
}
#endif

}  // namespace

rgb_picture strip_of(ops::context const& device, ops::tensor const& frames) {
  auto const shown = std::min<std::int64_t>(frames.shape[0], 4);
  auto const height = frames.shape[1];
  auto const width = frames.shape[2];
  auto const factor = std::max((height + 511) / 512, (shown * width + 2047) / 2048);
  rgb_picture strip{height / factor, shown * (width / factor)};
  strip.bytes.resize(strip.height * strip.width * colours);
  for (std::int64_t i = 0; i < shown; ++i) {
    auto const values =
        device.values_of(frames[shown == 1 ? 0 : i * (frames.shape[0] - 1) / (shown - 1)]);
    auto const mean_at = [&](std::int64_t y, std::int64_t x, std::int64_t colour) {
      float sum = 0.0F;
      for (std::int64_t k = 0; k < factor * factor; ++k) {
        sum += values[((y * factor + k / factor) * width + x * factor + k % factor) * colours +
                      colour];
      }
      return sum / static_cast<float>(factor * factor);
    };
    auto const in_row = width / factor * colours;
    for (std::int64_t y = 0; y < strip.height; ++y) {
      for (std::int64_t at = 0; at < in_row; ++at) {
        strip.bytes[(y * shown + i) * in_row + at] =
            byte_of(mean_at(y, at / colours, at % colours));
      }
    }
  }
  return strip;
}

picture_keeper::picture_keeper()
    : is_wanted_{switch_variable("PERFLANE_PICTURES").value_or(false)} {}

void picture_keeper::keep(ops::context const& device, ops::tensor const& frames) {
  if (is_wanted_) {
    note_ = note_of(strip_of(device, frames));
  }
}

std::map<std::string, std::string> picture_keeper::added_to(
    std::map<std::string, std::string> notes) const {
  if (!note_.empty()) {
    notes[picture_note] = note_;
  }
  return notes;
}

}  // namespace perflane::bench
