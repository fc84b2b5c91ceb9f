#include "workloads/dataframe/seeded_tables.hpp"

#include "workloads/dataframe/rows.cuh"

namespace perflane::bench::dataframe {
namespace {

/// One row's random numbers. Each field has a seed of its own.
struct draws {
  std::uint64_t seed;
  std::size_t row;

  __device__ std::int64_t below(std::uint64_t limit) {
    return static_cast<std::int64_t>(seeded_bits(seed++, row) % limit);
  }

  /// In [0, 1), with all 53 bits.
  __device__ double uniform() {
    return static_cast<double>(seeded_bits(seed++, row) >> 11U) * 0x1p-53;
  }

  __device__ double normal() {
    auto const radius = sqrt(-2 * log(1 - uniform()));
    return radius * cospi(2 * uniform());
  }

  /// Adding 0 turns -0 into 0.
  __device__ double stepped_normal() { return rint(normal() / value_step) * value_step + 0.0; }
};

constexpr std::uint64_t left_seeds = 16;
constexpr std::uint64_t right_seeds = 32;
constexpr std::uint64_t group_seeds = 48;
constexpr std::uint64_t event_seeds = 64;

/// "text_" and the row's number modulo 1000.
text_column seeded_text(context const& gpu, std::size_t rows) {
  constexpr int stem = 5;
  column<std::int64_t> all_offsets{gpu, rows + 1};
  auto* const offsets = all_offsets.data();
  for_each_row(gpu, rows, [=] __device__(std::size_t i) {
    offsets[i] = stem + 1 + (i % 1000 >= 10 ? 1 : 0) + (i % 1000 >= 100 ? 1 : 0);
  });

  column<char> all_letters{gpu, sizes_to_offsets(gpu, all_offsets)};
  auto* const chars = all_letters.data();
  for_each_row(gpu, rows, [=] __device__(std::size_t i) {
    memcpy(chars + offsets[i], "text_", stem);
    auto number = i % 1000;
    for (auto digit = offsets[i + 1] - 1; digit >= offsets[i] + stem; --digit, number /= 10) {
      chars[digit] = static_cast<char>('0' + number % 10);
    }
  });
  return {std::move(all_offsets), std::move(all_letters)};
}

}  // namespace

table_with_text<left_row> seeded_left(context const& gpu, join_shape shape) {
  table<left_row> numbers{gpu, shape.left_rows};
  for_each_row(gpu, shape.left_rows, [to = numbers.view()] __device__(std::size_t i) {
    draws draw{left_seeds, i};
    to.store(i, {key_of(i), draw.normal(), draw.normal(), draw.below(100)});
  });
  return {std::move(numbers), seeded_text(gpu, shape.left_rows)};
}

table<right_row> seeded_right(context const& gpu, join_shape shape) {
  table<right_row> made{gpu, shape.right_rows};
  for_each_row(gpu, shape.right_rows, [=, to = made.view()] __device__(std::size_t i) {
    draws draw{right_seeds, i};
    to.store(i, {key_of(shape.partner_of(i)), draw.normal(), draw.below(50)});
  });
  return made;
}

grouped_input seeded_groups(context const& gpu, grouping_shape shape) {
  grouped_input made{{gpu, shape.rows}, {gpu, shape.rows}};
  auto* const groups = made.groups.data();
  for_each_row(gpu, shape.rows, [=, to = made.rows.view()] __device__(std::size_t i) {
    draws draw{group_seeds, i};
    auto const count = static_cast<double>(shape.groups);
    auto const place = shape.skewed ? expm1(draw.uniform() * log1p(count)) : draw.uniform() * count;
    groups[i] = static_cast<row_index>(fmin(place, count - 1));
    to.store(i, {key_of(groups[i]), draw.stepped_normal(), draw.stepped_normal(),
                 draw.stepped_normal(), 1 + draw.below(99)});
  });
  return made;
}

table<event_row> seeded_events(context const& gpu, std::size_t rows) {
  table<event_row> made{gpu, rows};
  for_each_row(gpu, rows, [to = made.view()] __device__(std::size_t i) {
    draws draw{event_seeds, i};
    to.store(i, {key_of(i), draw.normal(), draw.below(100), static_cast<std::int64_t>(i)});
  });
  return made;
}

}  // namespace perflane::bench::dataframe
