#pragma once

#include <vector>

#include "ab/pairing.hpp"

namespace perflane {

/// A Google Benchmark program as one side of `ab`, with no config: a contestant for each case.
/// Throws input_error if it lists none.
[[nodiscard]] std::vector<contestant> cases_of_program(fs::path const& program);

}  // namespace perflane
