#pragma once

#include <span>
#include <string>

#include "runner/assessment.hpp"

namespace perflane {

/// JUnit XML: a test case for each outcome, in a suite for each lane. A result without a baseline
/// is skipped, never passed, and fails if `require_baseline`.
[[nodiscard]] std::string junit_xml(std::span<outcome const> outcomes, bool require_baseline);

}  // namespace perflane
