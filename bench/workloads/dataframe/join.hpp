#pragma once

#include "workloads/dataframe/table.hpp"

namespace perflane::bench::dataframe {

struct left_row {
  std::int64_t id;
  double value1;
  double value2;
  std::int64_t category;
};

struct right_row {
  std::int64_t id;
  double value;
  std::int64_t category;
};

struct joined_row {
  left_row left;
  double right_value;
  std::int64_t right_category;
};

/// An inner hash join: a row for each pair with equal ids, in the left table's order; one left
/// row's partners come in any order. Ids may repeat on both sides. Throws std::length_error past
/// max_rows pairs.
[[nodiscard]] table_with_text<joined_row> inner_join(context const& gpu,
                                                     table_with_text<left_row> const& left,
                                                     table<right_row> const& right);

}  // namespace perflane::bench::dataframe
