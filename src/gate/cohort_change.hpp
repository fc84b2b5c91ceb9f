#pragma once

#include <optional>
#include <span>
#include <string>

#include "record/measurement.hpp"
#include "record/record.hpp"

namespace perflane {

/// For a result whose software is new: in words, what differs from the last cohort that did this
/// work on this hardware, and how each gated metric has changed. Nothing if there is no such
/// cohort.
[[nodiscard]] std::optional<std::string> change_from_previous_cohort(
    json const& identity, measurement const& measured, std::span<record const> history);

}  // namespace perflane
