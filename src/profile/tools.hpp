#pragma once

// One run of a program under CUPTI or perf.

#include <functional>

#include "profile/launcher.hpp"
#include "profile/trace.hpp"

namespace perflane {

/// Starts a program once, by the launcher. Throws profiling_error if the program fails.
using launch_once = std::function<void(launcher const&)>;

// Each throws profiling_error that says what to install or allow, if its tool cannot be used.

void require_cupti();
void require_perf();

/// The kernels and copies of a run. It has none if the program did not use CUDA.
[[nodiscard]] trace trace_with_cupti(launch_once const& launch);

/// Samples of the functions that a run was in, four for each millisecond of CPU time.
[[nodiscard]] trace trace_with_perf(launch_once const& launch);

}  // namespace perflane
