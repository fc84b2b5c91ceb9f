#pragma once

#include <vector>

#include "formats/results.hpp"
#include "runner/suite.hpp"

namespace perflane {

/// Starts a `command` config's program once, and gives the results that it wrote, or else one of
/// its wall time. If anything goes wrong there is one result, with the cause and the log. `plain`
/// has the config's identity and limits on this machine.
[[nodiscard]] std::vector<saved_result> run_program(benchmark const& item,
                                                    saved_result const& plain);

}  // namespace perflane
