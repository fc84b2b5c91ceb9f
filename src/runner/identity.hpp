#pragma once

#include "gate/policy.hpp"
#include "runner/suite.hpp"

namespace perflane {

/// The config's limits for this machine.
[[nodiscard]] policy policy_of(benchmark const& item, machine const& here, lane_table const& lanes);

/// The fields of a record that say what ran on what: its ids, recipe and profiles.
[[nodiscard]] json identity_of(benchmark const& item, machine const& here, lane_table const& lanes);

}  // namespace perflane
