#pragma once

// What a right result must satisfy, computed from how its input was seeded and by other means than
// the operations use. Each function waits for the stream.

#include "workloads/dataframe/seeded_tables.hpp"

namespace perflane::bench::dataframe {

/// A hash of a table that is equal for two tables with the same rows, in any order.
struct fingerprint {
  std::uint64_t rows = 0;
  std::uint64_t checksum = 0;  ///< The sum of the rows' hashes.

  bool operator==(fingerprint const&) const = default;
  PERFLANE_HOST_DEVICE fingerprint operator+(fingerprint const& other) const {
    return {rows + other.rows, checksum + other.checksum};
  }
};

[[nodiscard]] fingerprint fingerprint_of(context const& gpu, table<event_row> const& events);
[[nodiscard]] fingerprint fingerprint_of(context const& gpu, table<group_row> const& groups);
[[nodiscard]] fingerprint fingerprint_of(context const& gpu,
                                         table_with_text<joined_row> const& joined);

[[nodiscard]] fingerprint expected_of_filter(context const& gpu, table<event_row> const& input);
[[nodiscard]] fingerprint expected_of_join(context const& gpu, join_shape shape,
                                           table_with_text<left_row> const& left,
                                           table<right_row> const& right);

/// Counts the rows that do not follow the one before by category, value and timestamp.
[[nodiscard]] std::uint64_t rows_out_of_key_order(context const& gpu,
                                                  table<event_row> const& events);
/// Counts the rows that do not follow the one before by timestamp.
[[nodiscard]] std::uint64_t rows_out_of_time_order(context const& gpu,
                                                   table<event_row> const& events);

/// A group's totals in integers, with values in units of value_step.
struct group_tally {
  long long rows;
  long long sum1;
  long long squares1;
  long long min1;
  long long max1;
  long long sum2;
  long long sum3;
  long long count_sum;
};

/// Each group's totals, indexed by the number that its key was made from.
[[nodiscard]] std::vector<group_tally> tally_groups(context const& gpu, grouping_shape shape,
                                                    grouped_input const& input);

}  // namespace perflane::bench::dataframe
