#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "machine/machine.hpp"

namespace perflane {

struct memory_need {
  std::uint64_t device_bytes = 0;  ///< On each GPU used.
  std::uint64_t host_bytes = 0;
};

/// Why work on the first `gpus` GPUs would not fit, in words; nothing when it fits.
[[nodiscard]] std::optional<std::string> memory_shortfall(machine const& target, int gpus,
                                                          memory_need need);

}  // namespace perflane
