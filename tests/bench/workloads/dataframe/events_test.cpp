#include "workloads/dataframe/events.hpp"

#include <compare>
#include <functional>

#include "bench/workloads/dataframe/on_tables.hpp"

namespace perflane::bench::dataframe {
namespace {

class ordering : public on_tables {
 protected:
  /// Compares the sort and the filter with the host's, and returns how many rows pass the filter.
  std::size_t compare_with_host(std::size_t count, std::function<std::int64_t()> const& category,
                                std::function<double()> const& value) {
    std::vector<event_row> rows;
    std::vector<event_row> kept;
    while (rows.size() < count) {
      auto const row =
          rows.emplace_back(event_row{any_key(), value(), category(), std::ssize(rows)});
      if (row.value > 0 && row.category >= 26 && row.category <= 74) {
        kept.push_back(row);
      }
    }
    auto const input = table_of(rows);
    std::ranges::stable_sort(rows, [](auto const& a, auto const& b) {
      return a.category != b.category ? a.category < b.category
                                      : std::is_lt(total_order(a.value, b.value));
    });

    EXPECT_EQ(bits_of(rows_on_host(gpu(), sort_events(gpu(), input))), bits_of(rows));
    EXPECT_EQ(bits_of(rows_on_host(gpu(), filter_events(gpu(), input))), bits_of(kept));
    return kept.size();
  }

  std::function<double()> const normal = [this] { return any_normal(); };
  std::function<std::int64_t()> const percent = [this] { return any_below(100); };

 private:
  /// std::strong_order, which libstdc++ 12 is the first to have for doubles.
  static std::strong_ordering total_order(double a, double b) {
    auto const x = std::bit_cast<std::int64_t>(a);
    auto const y = std::bit_cast<std::int64_t>(b);
    return x < 0 && y < 0 ? y <=> x : x <=> y;
  }
};

TEST_F(ordering, no_rows_and_one_row) {
  EXPECT_EQ(compare_with_host(0, percent, normal), 0);
  EXPECT_EQ(compare_with_host(
                1, [] { return 50; }, [] { return 1.0; }),
            1);
}

TEST_F(ordering, random_rows_equal_the_reference) {
  EXPECT_NEAR(static_cast<double>(compare_with_host(200'003, percent, normal)), 49'000, 1'000);
}

TEST_F(ordering, equal_keys_keep_their_order) {
  EXPECT_EQ(compare_with_host(
                30'000, [] { return 50; }, [] { return 0.5; }),
            30'000);
}

TEST_F(ordering, values_that_differ_only_in_their_last_bits) {
  auto const near_one = [this] { return 1 + static_cast<double>(any_below(5'000)) * 0x1p-52; };
  auto const mostly_normal = [&] { return any_below(10) == 0 ? near_one() : any_normal(); };
  EXPECT_EQ(compare_with_host(
                50'000, [this] { return any_below(3); }, near_one),
            0);
  EXPECT_GT(compare_with_host(50'000, percent, mostly_normal), 0);
}

TEST_F(ordering, categories_over_all_64_bits) {
  EXPECT_EQ(compare_with_host(
                20'000, [this] { return any_keys(1, 5).front(); }, normal),
            0);
  EXPECT_EQ(compare_with_host(
                20'000, [this] { return any_key(); }, normal),
            0);
}

TEST_F(ordering, zeros_infinities_and_nans_take_their_total_order) {
  using limits = std::numeric_limits<double>;
  std::array const sizes{0.0,           limits::denorm_min(), 1.0,
                         limits::max(), limits::infinity(),   limits::quiet_NaN()};
  auto const special = [&] {
    return std::copysign(sizes.at(any_below(sizes.size())), any_normal());
  };
  EXPECT_GT(compare_with_host(5'000, percent, special), 0);
}

}  // namespace
}  // namespace perflane::bench::dataframe
