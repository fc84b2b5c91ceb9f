// A radix sort of both keys would take 16 passes. This one takes six, over the first 48 bits in
// which rows can differ, and then merge-sorts the few rows that those bits leave tied.

#include <bit>

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "workloads/dataframe/events.hpp"
#include "workloads/dataframe/rows.cuh"

namespace perflane::bench::dataframe {
namespace {

constexpr int word_bits = 64;
constexpr int prefix_bits = 48;

/// A row in one 32-byte sector. Fetching it from a random place costs a quarter of what its four
/// columns would, which more than pays for the copy.
struct alignas(32) packed_event {
  event_row row;
};

struct key_range {
  word lowest = ~word{0};
  word highest = 0;

  __host__ __device__ key_range operator+(key_range const& other) const {
    return {lowest < other.lowest ? lowest : other.lowest,
            highest > other.highest ? highest : other.highest};
  }
};

/// The leading bits of a row's two keys, less those that all categories share.
struct key_prefix {
  word lowest_category;
  int category_bits;

  __device__ word operator()(event_row const& row) const {
    auto const both = static_cast<unsigned __int128>(in_order(row.category) - lowest_category)
                          << word_bits |
                      in_order(row.value);
    return static_cast<word>(both >> (category_bits + word_bits - prefix_bits));
  }
};

key_prefix prefix_for(context const& gpu, table<event_row> const& input) {
  auto const range =
      sum_over_rows<key_range>(gpu, input.rows(), [from = input.view()] __device__(std::size_t i) {
        auto const category = in_order(from.load(i).category);
        return key_range{category, category};
      });
  return {range.lowest, static_cast<int>(std::bit_width(range.highest - range.lowest))};
}

struct by_both_keys {
  packed_event const* events;

  __device__ bool operator()(row_index first, row_index second) const {
    auto const& a = events[first].row;
    auto const& b = events[second].row;
    return a.category != b.category ? a.category < b.category
                                    : in_order(a.value) < in_order(b.value);
  }
};

/// Orders the rows that share a prefix with a neighbour. All such runs are sorted together: as
/// prefixes order like the keys, each row lands back in its own run.
void settle_ties(context const& gpu, word const* prefixes, column<row_index> const& order,
                 packed_event const* events) {
  auto const count = order.size();
  auto const tied = select_rows(gpu, count, [=] __device__(std::size_t i) {
    return (i > 0 && prefixes[i - 1] == prefixes[i]) ||
           (i + 1 < count && prefixes[i + 1] == prefixes[i]);
  });
  if (tied.count == 0) {
    return;
  }

  column<row_index> const tied_rows{gpu, tied.count};
  auto* const some = tied_rows.data();
  auto* const all = order.data();
  auto const* const place = tied.indices.data();
  for_each_row(gpu, tied.count, [=] __device__(std::size_t i) { some[i] = all[place[i]]; });
  run_with_scratch(gpu, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceMergeSort::StableSortKeys(scratch, bytes, some, static_cast<int>(tied.count),
                                                by_both_keys{events}, gpu.stream());
  });
  for_each_row(gpu, tied.count, [=] __device__(std::size_t i) { all[place[i]] = some[i]; });
}

/// The input's row for each place in the result. Copies the rows into `events` on the way.
column<row_index> sorted_order(context const& gpu, table<event_row> const& input,
                               packed_event* events) {
  auto const count = input.rows();
  auto const prefix_of = prefix_for(gpu, input);
  column<word> const prefixes[] = {{gpu, count}, {gpu, count}};
  column<row_index> orders[] = {{gpu, count}, {gpu, count}};
  auto* const prefix = prefixes[0].data();
  auto* const index = orders[0].data();
  for_each_row(gpu, count, [=, from = input.view()] __device__(std::size_t i) {
    auto const row = from.load(i);
    events[i] = {row};
    prefix[i] = prefix_of(row);
    index[i] = static_cast<row_index>(i);
  });

  cub::DoubleBuffer<word> keys{prefix, prefixes[1].data()};
  cub::DoubleBuffer<row_index> values{index, orders[1].data()};
  run_with_scratch(gpu, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, static_cast<int>(count), 0,
                                           prefix_bits, gpu.stream());
  });
  settle_ties(gpu, keys.Current(), orders[values.selector], events);
  return std::move(orders[values.selector]);
}

}  // namespace

table<event_row> sort_events(context const& gpu, table<event_row> const& input) {
  if (input.rows() == 0) {
    return {gpu, 0};
  }
  column<packed_event> const packed{gpu, input.rows()};
  auto* const events = packed.data();
  auto const order = sorted_order(gpu, input, events);

  table<event_row> result{gpu, input.rows()};
  auto const* const row = order.data();
  for_each_row(gpu, input.rows(), [=, to = result.view()] __device__(std::size_t i) {
    auto const event = events[row[i]];
    to.store(i, event.row);
  });
  return result;
}

}  // namespace perflane::bench::dataframe
