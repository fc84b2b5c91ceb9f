#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace perflane {

/// Why two records are in different cohorts: a line for each of the six ids that differs, such as
/// "software: libraries/cudnn 9.14.0 to 9.19.0".
[[nodiscard]] std::vector<std::string> cohort_differences(identity const& before,
                                                          identity const& after);

/// The newest eligible record of the same work and hardware under other software, while `subject`
/// has no baseline of its own. Else null.
[[nodiscard]] record const* record_before_update(std::span<record const> history,
                                                 cohort const& subject);

/// Whether a record is a regression against the baseline of the software before its own.
[[nodiscard]] bool regressed_with_update(record const& run);

struct software_change {
  std::string previous_id;
  std::string text;  ///< What differs, and how each gated metric has changed.
};

/// Compares a result whose software is new with the last cohort that did its work on its hardware.
/// Nothing if there is no such cohort, or once its own has a baseline.
[[nodiscard]] std::optional<software_change> change_from_previous_cohort(
    identity const& current, measurement const& measured, std::span<record const> history);

/// Whether a record has no baseline because its software changed, and had one before.
[[nodiscard]] bool lost_its_baseline(record const& run);

}  // namespace perflane
