#pragma once

#include "config/config.hpp"
#include "runner/workers.hpp"

namespace perflane {

/// Throws input_error for a param, a metric or a GPU count that the workload does not have.
void validate(config const& file, workload_description const& workload);

}  // namespace perflane
