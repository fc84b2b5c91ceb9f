#pragma once

// An intended slowdown fails against main's baseline, and that moves only once the change is
// merged. A label on the pull request breaks the circle.

#include <optional>
#include <string>

#include "record/record.hpp"

namespace perflane::ci {

inline constexpr char const* waiver_label = "perf-accepted";

struct waiver {
  /// Empty if the label was there before this run; the pull request's timeline has the name then.
  std::string added_by;

  /// "the label `perf-accepted`, added by `NAME`"
  [[nodiscard]] std::string in_words() const;
};

/// The waiver of this pull request, from the event of GitHub Actions, or Buildkite's list of
/// labels.
[[nodiscard]] std::optional<waiver> detect_waiver();

/// Whether a label may excuse this verdict: a slowdown that `baseline accept` could take, or a pair
/// that BASE or noise spoilt. Never a wrong output or a static limit, which main would fail too.
[[nodiscard]] bool is_waivable(record const& run);

/// A copy of a record that notes the waiver. Its verdict stays, so it enters no baseline.
[[nodiscard]] record with_waiver(record run, waiver const& granted);

}  // namespace perflane::ci
