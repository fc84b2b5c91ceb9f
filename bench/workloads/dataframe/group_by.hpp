#pragma once

#include "workloads/dataframe/table.hpp"

namespace perflane::bench::dataframe {

struct keyed_row {
  std::int64_t key;
  double value1;
  double value2;
  double value3;
  std::int64_t count;
};

struct group_row {
  std::int64_t key;
  double mean1;
  double deviation1;  ///< The sample standard deviation; NaN for one row, as in cuDF.
  double min1;
  double max1;
  double sum2;
  double mean2;
  double mean3;
  std::int64_t count_sum;
};

/// Aggregates the input to a row for each key, in any order. `expected_groups` sizes the hash
/// table; too low a guess costs more passes, and changes no result.
[[nodiscard]] table<group_row> group_by(context const& gpu, table<keyed_row> const& input,
                                        std::size_t expected_groups);

}  // namespace perflane::bench::dataframe
