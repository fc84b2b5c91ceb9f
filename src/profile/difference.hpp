#pragma once

#include "record/profile.hpp"

namespace perflane {

/// The least change of an entry, as a fraction of it, that is named: between sides that ran in
/// turn, and from a stored profile, whose own runs do not show how days and cards differ.
inline constexpr double least_change_in_turns = 0.01;
inline constexpr double least_change_from_stored = 0.04;

struct profile_difference {
  explanation found;
  /// Whether more runs may name another cause, or change the causes' shares by much.
  bool is_unsure = false;
};

/// Ranks what accounts for the difference of two profiles, each of at least two runs.
[[nodiscard]] profile_difference compare_profiles(profile const& base, profile const& head,
                                                  double least_change);

}  // namespace perflane
