#pragma once

// The ways in which a change can weaken the gate that judges it. Each is given as a sentence.

#include <span>
#include <string>
#include <vector>

#include "gate/policy.hpp"

namespace perflane {

using change_list = std::vector<std::string>;

/// Each gated metric of `before` that `after` lacks, or declares so that the two cannot be
/// compared. `limits` say what is gated.
[[nodiscard]] change_list changed_declarations(measurement const& before, measurement const& after,
                                               policy const& limits);

/// Each limit of `before` that `after` relaxes or removes. `device` is named beside static ones.
[[nodiscard]] change_list looser_limits(policy const& before, policy const& after,
                                        std::string const& device = "");

/// Fails a verdict for these changes, as a RECIPE_MISMATCH that a person may let stand.
void fail_as_loosened(verdict& judged, change_list changes);

}  // namespace perflane
