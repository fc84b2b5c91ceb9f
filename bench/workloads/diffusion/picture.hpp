#pragma once

// What an image or video model made, for a person to look at in the dashboard.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ops/context.hpp"

namespace perflane::bench {

struct rgb_picture {
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::vector<std::uint8_t> bytes;  ///< [height, width, 3]
};

/// Up to four of `frames`, evenly spaced from the first to the last, side by side. They are shrunk
/// by a whole factor to fit in 2048 x 512. `frames` is [frames, height, width, 3], in [-1, 1].
[[nodiscard]] rgb_picture strip_of(ops::context const& device, ops::tensor const& frames);

/// Keeps such a strip as a JPEG for a record's notes, if PERFLANE_PICTURES is 1.
class picture_keeper {
 public:
  /// Throws input_error for a value of the variable that is neither 1 nor 0.
  picture_keeper();

  void keep(ops::context const& device, ops::tensor const& frames);
  [[nodiscard]] std::map<std::string, std::string> added_to(
      std::map<std::string, std::string> notes) const;

 private:
  bool is_wanted_;
  std::string note_;
};

}  // namespace perflane::bench
