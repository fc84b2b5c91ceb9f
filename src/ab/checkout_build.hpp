#pragma once

#include "support/files.hpp"

namespace perflane {

/// Brings the checkout's build/ up to date, since a stale one would compare the wrong code, and
/// gives its path. Throws input_error with CMake's log.
fs::path build_checkout(fs::path const& checkout);

/// The sources that CMake made a build folder from; anything else stands for itself.
[[nodiscard]] fs::path checkout_of(fs::path const& side);

}  // namespace perflane
