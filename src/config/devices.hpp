#pragma once

// Checks the devices that a config names: the keys of `thresholds`, `gpu_types` and
// `except_gpu_types`. Words that name no device switch a limit or a benchmark off.

#include <set>
#include <span>
#include <string>

#include "config/config.hpp"

namespace perflane {

/// Words of a config that are in no known device's name. They may still name a real one.
struct unlisted_device {
  std::string words;
  std::string warning;  ///< Names the file and the key.

  bool operator<(unlisted_device const& other) const { return warning < other.warning; }
};

/// The devices of a config that are not among the `known` names. Throws input_error for a known
/// name that is mistyped, such as "GB1O", "GB-10" or "GB01".
[[nodiscard]] std::set<unlisted_device> unlisted_devices_of(config const& file,
                                                            std::span<std::string const> known);

}  // namespace perflane
