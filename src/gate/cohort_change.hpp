#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record/measurement.hpp"
#include "record/record.hpp"

namespace perflane {

/// Why two records are in different cohorts: a line for each of the six ids that differs, such as
/// "software: libraries/cudnn 9.14.0 to 9.19.0".
[[nodiscard]] std::vector<std::string> cohort_differences(json const& old_document,
                                                          json const& new_document);

struct software_change {
  std::string previous_id;
  std::string text;  ///< What differs, and how each gated metric has changed.
};

/// For a result whose software is new, against the last cohort that did this work on this hardware.
/// Nothing if there is no such cohort, or once its own has a baseline.
[[nodiscard]] std::optional<software_change> change_from_previous_cohort(
    json const& identity, measurement const& measured, std::span<record const> history);

/// Whether a record has no baseline because its software changed, and had one before.
[[nodiscard]] bool lost_its_baseline(record const& run);

}  // namespace perflane
