#pragma once

#include <span>

#include "gate/policy.hpp"
#include "record/record.hpp"

namespace perflane {

/// The verdict on a measurement (docs/gate.md). A pure function; `history` is oldest first.
[[nodiscard]] verdict judge(measurement const& measured, cohort const& subject,
                            std::span<record const> history, policy const& limits);

/// Ends a reason with what the verdict could have caught.
[[nodiscard]] std::string sensitivity_of(verdict const& judged);

}  // namespace perflane
