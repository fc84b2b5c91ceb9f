#pragma once

// An intended slowdown fails against main's baseline, and that moves only once the change is
// merged. A label on the pull request breaks the circle.

#include <optional>

#include "store/store.hpp"

namespace perflane {

inline constexpr char const* waiver_label = "perf-accepted";

/// The label, if it was given for the commit of this pull request. `notify` is told of one that is
/// only left over from an earlier commit.
[[nodiscard]] std::optional<waiver_note> detect_label(provenance const& origin,
                                                      store const& records,
                                                      store::warning_sink const& notify);

/// Notes in a failed record that the label or the mute lets it through, if either may. Its verdict
/// stays, so it enters no baseline.
void excuse(record& run, std::optional<waiver_note> const& label,
            std::optional<baseline_action> const& mute);

}  // namespace perflane
