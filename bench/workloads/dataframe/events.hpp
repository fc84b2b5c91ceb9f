#pragma once

// The table that is sorted and filtered.

#include "workloads/dataframe/table.hpp"

namespace perflane::bench::dataframe {

struct event_row {
  std::int64_t id;
  double value;
  std::int64_t category;
  std::int64_t timestamp;
};

/// Sorts stably, ascending by category and then by value in IEEE's total order.
[[nodiscard]] table<event_row> sort_events(context const& gpu, table<event_row> const& input);

/// The filter's condition, as in the GDX suite. It keeps 24.5% of the seeded rows.
[[nodiscard]] PERFLANE_HOST_DEVICE constexpr bool passes_filter(event_row const& row) {
  return row.value > 0 && row.category > 25 && row.category < 75;
}

/// The rows for which passes_filter holds, in their order.
[[nodiscard]] table<event_row> filter_events(context const& gpu, table<event_row> const& input);

}  // namespace perflane::bench::dataframe
