#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "machine/lanes.hpp"
#include "runner/plan.hpp"

namespace perflane {

/// Each way in which `head` may pass a slowdown that `base` would fail, on any lane. A pull request
/// is judged by its own configs, so these need the label.
[[nodiscard]] std::vector<relaxed_limit> find_relaxed_limits(std::span<config const> base,
                                                             std::span<config const> head,
                                                             lane_table const& lanes);

}  // namespace perflane
