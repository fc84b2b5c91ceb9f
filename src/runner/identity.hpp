#pragma once

#include "runner/suite.hpp"

namespace perflane {

/// The fields of a record that say what ran on what: its ids, recipe and profiles.
[[nodiscard]] json identity_of(benchmark const& item, machine const& here, lane_table const& lanes);

}  // namespace perflane
