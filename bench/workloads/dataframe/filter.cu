#include "workloads/dataframe/events.hpp"
#include "workloads/dataframe/rows.cuh"

namespace perflane::bench::dataframe {

table<event_row> filter_events(context const& gpu, table<event_row> const& input) {
  auto const from = input.view();
  auto const kept = select_rows(
      gpu, input.rows(), [=] __device__(std::size_t i) { return passes_filter(from.load(i)); });

  table<event_row> result{gpu, kept.count};
  auto const* const row = kept.indices.data();
  for_each_row(gpu, kept.count, [=, to = result.view()] __device__(std::size_t i) {
    to.store(i, from.load(row[i]));
  });
  return result;
}

}  // namespace perflane::bench::dataframe
