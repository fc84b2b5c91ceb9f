#pragma once

#include <string>
#include <vector>

#include "gate/baseline.hpp"

namespace perflane {

/// Why two records are in different cohorts: a line for each of the six ids that differs, such as
/// "software: libraries/cudnn 9.14.0 to 9.19.0".
[[nodiscard]] std::vector<std::string> cohort_differences(identity const& before,
                                                          identity const& after);

/// Has a verdict against a baseline that was carried over say so: what was updated, and how each
/// gated metric has changed. Any other verdict is left as it is.
void name_update(verdict& judged, identity const& current, measurement const& measured,
                 baseline const& base);

}  // namespace perflane
