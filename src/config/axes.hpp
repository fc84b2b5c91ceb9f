#pragma once

#include <cstddef>
#include <vector>

#include "support/json_field.hpp"

namespace perflane {

inline constexpr std::size_t max_axis_points = 256;
/// Each point is a copy of the config, so this bounds their size together.
inline constexpr std::size_t max_expanded_mib = 4;

/// One document for each point of the config's `axes`, the last axis varying fastest. The point
/// joins `params`, and both ids gain "-VALUE" for a text and "-KEYVALUE" for anything else.
[[nodiscard]] std::vector<json> expand_axes(json_field const& root);

}  // namespace perflane
