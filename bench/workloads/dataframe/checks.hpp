#pragma once

// The verdict on each operation's result over seeded tables.

#include <perflane/workload.hpp>

#include "workloads/dataframe/invariants.hpp"

namespace perflane::bench::dataframe {

[[nodiscard]] output_check check_same_rows(fingerprint found, fingerprint expected);

[[nodiscard]] output_check check_sorted(context const& gpu, table<event_row> const& result,
                                        table<event_row> const& input);

[[nodiscard]] output_check check_filtered(context const& gpu, table<event_row> const& result,
                                          table<event_row> const& input);

[[nodiscard]] output_check check_groups(context const& gpu, table<group_row> const& result,
                                        std::span<group_tally const> tallies);

}  // namespace perflane::bench::dataframe
