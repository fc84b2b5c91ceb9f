#pragma once

#include "formats/results.hpp"

namespace perflane {

/// Whether update_head() has anything to do.
[[nodiscard]] bool head_wants_update();

/// Brings the build at hand up to date if `PERFLANE_BASE` is set, and runs any build command, since
/// programs from before a change would pass it. Call it before any of them is asked anything.
/// Throws input_error.
void update_head(notifier const& notify);

}  // namespace perflane
