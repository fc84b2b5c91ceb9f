// The checks that the workloads make at full size must pass a right result, and fail a wrong one.

#include "workloads/dataframe/checks.hpp"

#include <set>

#include "bench/workloads/dataframe/on_tables.hpp"
#include "fixtures/check_matchers.hpp"

namespace perflane::bench::dataframe {
namespace {

class checking : public on_tables {
 protected:
  /// Expects `check` to pass, and to fail while `bytes[offset]` is changed.
  template <typename Check>
  void expect_noticed(std::span<std::byte> bytes, std::size_t offset, Check const& check) const {
    EXPECT_THAT(check(), passes());
    flip_bits(bytes, offset, std::byte{1});
    EXPECT_THAT(check(), fails_with("")) << "at byte " << offset;
    flip_bits(bytes, offset, std::byte{1});
  }

  /// The same for one value of each column. `byte` 0 is a value's least significant.
  template <typename Row, typename Check>
  void expect_each_column_checked(table<Row> const& result, std::size_t byte,
                                  Check const& check) const {
    for (std::size_t field = 0; field < table_view<Row>::columns; ++field) {
      auto const word = field * result.view().stride + result.rows() - 1;
      expect_noticed(std::as_writable_bytes(result.words()), 8 * word + byte, check);
    }
  }

  [[nodiscard]] table<event_row> with_neighbours_swapped(table<event_row> const& events) const {
    auto rows = rows_on_host(gpu(), events);
    std::swap(rows.at(10), rows.at(11));
    return table_of(rows);
  }
};

TEST_F(checking, every_column_of_a_join) {
  join_shape const shape{3'000, 2'000, 4'000};
  auto const left = seeded_left(gpu(), shape);
  auto const right = seeded_right(gpu(), shape);
  auto const expected = expected_of_join(gpu(), shape, left, right);
  EXPECT_NEAR(static_cast<double>(expected.rows), 1'500, 100);

  auto const result = inner_join(gpu(), left, right);
  auto const check = [&] { return check_same_rows(fingerprint_of(gpu(), result), expected); };
  expect_each_column_checked(result.numbers, 0, check);
  expect_noticed(std::as_writable_bytes(result.text.chars.values()), 100, check);
  expect_noticed(std::as_writable_bytes(result.text.offsets.values()), 8 * 100 + 7, check);
}

TEST_F(checking, every_aggregate_of_a_group_by) {
  grouping_shape const shape{10'000, 100, false};
  auto const input = seeded_groups(gpu(), shape);
  auto const tallies = tally_groups(gpu(), shape, input);
  auto const result = group_by(gpu(), input.rows, shape.groups);
  expect_each_column_checked(result, 2, [&] { return check_groups(gpu(), result, tallies); });

  auto rows = rows_on_host(gpu(), result);
  rows.back() = rows.front();
  EXPECT_THAT(check_groups(gpu(), table_of(rows), tallies), fails_with("repeated"));
  rows.pop_back();
  EXPECT_THAT(check_groups(gpu(), table_of(rows), tallies), fails_with("99 groups instead of 100"));
}

TEST_F(checking, the_rows_and_the_order_of_a_sort) {
  auto const input = seeded_events(gpu(), 10'000);
  auto const result = sort_events(gpu(), input);
  expect_each_column_checked(result, 0, [&] { return check_sorted(gpu(), result, input); });
  EXPECT_THAT(check_sorted(gpu(), with_neighbours_swapped(result), input),
              fails_with("1 rows are out of order"));
}

TEST_F(checking, the_rows_and_the_order_of_a_filter) {
  auto const input = seeded_events(gpu(), 10'000);
  auto const result = filter_events(gpu(), input);
  expect_each_column_checked(result, 0, [&] { return check_filtered(gpu(), result, input); });
  EXPECT_THAT(check_filtered(gpu(), input, input), fails_with("10000 rows instead of"));
  EXPECT_THAT(check_filtered(gpu(), with_neighbours_swapped(result), input),
              fails_with("1 rows are out of order"));
}

TEST_F(checking, seeded_tables_are_as_described) {
  auto const left = seeded_left(gpu(), {1'001, 1, 1'001});
  auto const chars = to_host(gpu(), left.text.chars.values());
  EXPECT_THAT((std::string{chars.begin(), chars.end()}),
              testing::AllOf(testing::StartsWith("text_0text_1"), testing::HasSubstr("_9text_10t"),
                             testing::EndsWith("text_999text_0")));

  // Zipf's law gives the first of n groups ln 2 / ln(n + 1) of the rows.
  grouping_shape const skewed{100'000, 1'023, true};
  auto const tallies = tally_groups(gpu(), skewed, seeded_groups(gpu(), skewed));
  auto const& first = tallies.front();
  EXPECT_NEAR(static_cast<double>(first.rows), 10'000, 400);
  EXPECT_NEAR(static_cast<double>(first.squares1) * value_step * value_step / 10'000, 1, 0.08);
}

}  // namespace
}  // namespace perflane::bench::dataframe
