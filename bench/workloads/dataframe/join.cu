#include "workloads/dataframe/join.hpp"

#include <stdexcept>
#include <string>

#include "workloads/dataframe/key_table.cuh"

namespace perflane::bench::dataframe {
namespace {

/// The right rows with one id, as a linked list. One 16-byte read tells a probe all it needs.
struct alignas(16) id_slot {
  word key;
  row_index first;
  row_index count;
};

/// A right row on its list. Partners are visited in random order, so all that the output takes from
/// one lies in a single 32-byte sector.
struct alignas(32) right_node {
  double value;
  std::int64_t category;
  word next;
  word padding;
};

/// Left row i has `starts[i + 1] - starts[i]` partners, listed from `nodes[first[i]]` on.
struct matches {
  column<right_node> nodes;
  column<row_index> first;
  column<std::int64_t> starts;
};

matches find_matches(context const& gpu, table<left_row> const& left,
                     table<right_row> const& right) {
  matches found{{gpu, right.rows()}, {gpu, left.rows()}, {gpu, left.rows() + 1}};
  auto const storage = zeros<id_slot>(gpu, key_table<id_slot>::slots_for(right.rows()));
  key_table const ids{storage};

  auto* const nodes = found.nodes.data();
  for_each_row(gpu, right.rows(), [=, rows = right.view()] __device__(std::size_t i) {
    auto const row = rows.load(i);
    auto& slot = ids.slots[ids.claim<false>(row.id, ids.capacity)];
    atomicAdd(&slot.count, 1);
    nodes[i] = {row.value, row.category, atomicExch(&slot.first, static_cast<row_index>(i)), 0};
  });

  auto* const first = found.first.data();
  auto* const counts = found.starts.data();
  for_each_row(gpu, left.rows(), [=, rows = left.view()] __device__(std::size_t i) {
    auto const slot = ids.find(rows.load(i).id);
    first[i] = slot.first;
    counts[i] = slot.count;
  });
  return found;
}

/// The texts at `rows`.
text_column gather_text(context const& gpu, text_column const& text,
                        column<row_index> const& rows) {
  column<std::int64_t> offsets{gpu, rows.size() + 1};
  auto const* const row = rows.data();
  auto const* const from = text.offsets.data();
  auto* const to = offsets.data();
  for_each_row(gpu, rows.size(),
               [=] __device__(std::size_t i) { to[i] = from[row[i] + 1] - from[row[i]]; });

  column<char> chars{gpu, sizes_to_offsets(gpu, offsets)};
  auto const* const source = text.chars.data();
  auto* const target = chars.data();
  for_each_row(gpu, rows.size(), [=] __device__(std::size_t i) {
    auto const* __restrict__ const read = source + from[row[i]];
    auto* __restrict__ const write = target + to[i];
    auto const length = to[i + 1] - to[i];
    for (std::int64_t letter = 0; letter < length; ++letter) {
      write[letter] = read[letter];
    }
  });
  return {std::move(offsets), std::move(chars)};
}

}  // namespace

table_with_text<joined_row> inner_join(context const& gpu, table_with_text<left_row> const& left,
                                       table<right_row> const& right) {
  auto const found = find_matches(gpu, left.numbers, right);
  auto const pairs = sizes_to_offsets(gpu, found.starts);
  if (pairs > max_rows) {
    throw std::length_error{"the join has " + std::to_string(pairs) +
                            " rows, and a table holds at most " + std::to_string(max_rows)};
  }

  // First the indices of each pair, so that the columns are then written in whole sectors.
  column<row_index> const left_rows{gpu, pairs};
  column<row_index> const right_rows{gpu, pairs};
  auto* const left_of = left_rows.data();
  auto* const right_of = right_rows.data();
  auto const* const nodes = found.nodes.data();
  auto const* const first = found.first.data();
  auto const* const starts = found.starts.data();
  for_each_row(gpu, left.numbers.rows(), [=] __device__(std::size_t i) {
    auto const end = starts[i + 1];
    auto partner = first[i];
    for (auto pair = starts[i]; pair < end; ++pair) {
      left_of[pair] = static_cast<row_index>(i);
      right_of[pair] = partner;
      if (pair + 1 < end) {
        partner = static_cast<row_index>(nodes[partner].next);
      }
    }
  });

  table<joined_row> numbers{gpu, pairs};
  for_each_row(gpu, pairs,
               [=, from = left.numbers.view(), to = numbers.view()] __device__(std::size_t i) {
                 auto const& partner = nodes[right_of[i]];
                 to.store(i, {from.load(left_of[i]), partner.value, partner.category});
               });
  return {std::move(numbers), gather_text(gpu, left.text, left_rows)};
}

}  // namespace perflane::bench::dataframe
