#pragma once

#include "runner/program.hpp"

namespace perflane {

/// A run's `origin`, with the commit of the code that a benchmark measures in place of the working
/// folder's. That is the one that its program's build has noted (cmake/package/stamps.cmake), else
/// that of the checkout which holds its config.
[[nodiscard]] provenance origin_of_code(benchmark const& item, provenance origin);

}  // namespace perflane
