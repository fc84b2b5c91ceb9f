#include "workloads/dataframe/invariants.hpp"

#include <climits>

#include "workloads/dataframe/rows.cuh"

namespace perflane::bench::dataframe {
namespace {

template <typename Row>
__device__ fingerprint fingerprint_of_row(Row const& row, word hash = 1) {
  std::uint64_t fields[table_view<Row>::columns];
  table_view<Row>{fields, 1}.store(0, row);
  for (auto const field : fields) {
    hash = mixed(hash ^ field) + 1;
  }
  return {1, hash};
}

template <typename Row>
fingerprint fingerprint_of_rows(context const& gpu, table<Row> const& rows) {
  auto const from = rows.view();
  return sum_over_rows<fingerprint>(
      gpu, rows.rows(), [=] __device__(std::size_t i) { return fingerprint_of_row(from.load(i)); });
}

struct text_hasher {
  std::int64_t const* offsets;
  char const* chars;
  std::int64_t size;

  explicit text_hasher(text_column const& text)
      : offsets{text.offsets.data()},
        chars{text.chars.data()},
        size{static_cast<std::int64_t>(text.chars.size())} {}

  __device__ word operator()(std::size_t row) const {
    auto const start = offsets[row];
    auto const end = offsets[row + 1];
    if (start < 0 || end < start || end > size || end - start > std::int64_t{longest_text}) {
      return 0;  // Wrong offsets must fail the check, not crash it.
    }
    word hash = 1;
    for (auto i = start; i < end; ++i) {
      hash = mixed(hash ^ static_cast<unsigned char>(chars[i])) + 1;
    }
    return hash;
  }
};

template <typename Follows>
std::uint64_t count_disorder(context const& gpu, table<event_row> const& events, Follows follows) {
  auto const from = events.view();
  return sum_over_rows<std::uint64_t>(gpu, events.rows(), [=] __device__(std::size_t i) {
    return i > 0 && !follows(from.load(i - 1), from.load(i)) ? 1U : 0U;
  });
}

__device__ void add_to(long long& sum, long long term) {
  atomicAdd(reinterpret_cast<word*>(&sum), static_cast<word>(term));
}

}  // namespace

fingerprint fingerprint_of(context const& gpu, table<event_row> const& events) {
  return fingerprint_of_rows(gpu, events);
}

fingerprint fingerprint_of(context const& gpu, table<group_row> const& groups) {
  return fingerprint_of_rows(gpu, groups);
}

fingerprint fingerprint_of(context const& gpu, table_with_text<joined_row> const& joined) {
  auto const from = joined.numbers.view();
  text_hasher const hash_text{joined.text};
  return sum_over_rows<fingerprint>(gpu, joined.numbers.rows(), [=] __device__(std::size_t i) {
    return fingerprint_of_row(from.load(i), hash_text(i));
  });
}

fingerprint expected_of_filter(context const& gpu, table<event_row> const& input) {
  auto const from = input.view();
  return sum_over_rows<fingerprint>(gpu, input.rows(), [=] __device__(std::size_t i) {
    auto const row = from.load(i);
    return passes_filter(row) ? fingerprint_of_row(row) : fingerprint{};
  });
}

fingerprint expected_of_join(context const& gpu, join_shape shape,
                             table_with_text<left_row> const& left, table<right_row> const& right) {
  auto const lefts = left.numbers.view();
  auto const rights = right.view();
  text_hasher const hash_text{left.text};
  return sum_over_rows<fingerprint>(gpu, right.rows(), [=] __device__(std::size_t i) {
    auto const partner = shape.partner_of(i);
    if (partner >= shape.left_rows) {
      return fingerprint{};
    }
    auto const row = rights.load(i);
    return fingerprint_of_row(joined_row{lefts.load(partner), row.value, row.category},
                              hash_text(partner));
  });
}

std::uint64_t rows_out_of_key_order(context const& gpu, table<event_row> const& events) {
  return count_disorder(gpu, events, [] __device__(event_row const& a, event_row const& b) {
    if (a.category != b.category) {
      return a.category < b.category;
    }
    return a.value != b.value ? a.value < b.value : a.timestamp < b.timestamp;
  });
}

std::uint64_t rows_out_of_time_order(context const& gpu, table<event_row> const& events) {
  return count_disorder(gpu, events, [] __device__(event_row const& a, event_row const& b) {
    return a.timestamp < b.timestamp;
  });
}

std::vector<group_tally> tally_groups(context const& gpu, grouping_shape shape,
                                      grouped_input const& input) {
  column<group_tally> const all{gpu, shape.groups};
  auto* const tallies = all.data();
  for_each_row(gpu, shape.groups, [=] __device__(std::size_t i) {
    tallies[i] = {0, 0, 0, LLONG_MAX, LLONG_MIN, 0, 0, 0};
  });

  auto const* const groups = input.groups.data();
  for_each_row(gpu, shape.rows, [=, from = input.rows.view()] __device__(std::size_t i) {
    auto const row = from.load(i);
    auto const steps1 = llrint(row.value1 / value_step);
    auto& tally = tallies[groups[i]];
    add_to(tally.rows, 1);
    add_to(tally.sum1, steps1);
    add_to(tally.squares1, steps1 * steps1);
    atomicMin(&tally.min1, steps1);
    atomicMax(&tally.max1, steps1);
    add_to(tally.sum2, llrint(row.value2 / value_step));
    add_to(tally.sum3, llrint(row.value3 / value_step));
    add_to(tally.count_sum, row.count);
  });
  return to_host(gpu, all.values());
}

}  // namespace perflane::bench::dataframe
