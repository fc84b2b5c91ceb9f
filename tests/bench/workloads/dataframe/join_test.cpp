#include "workloads/dataframe/join.hpp"

#include <map>

#include "bench/workloads/dataframe/on_tables.hpp"

namespace perflane::bench::dataframe {
namespace {

class joining : public on_tables {
 protected:
  using ids = std::vector<std::int64_t>;
  using whole_row = std::pair<row_bits<joined_row>, std::string>;

  [[nodiscard]] text_column column_of(std::vector<std::string> const& texts) const {
    std::vector<std::int64_t> offsets{0};
    std::vector<char> chars;
    for (auto const& text : texts) {
      chars.insert(chars.end(), text.begin(), text.end());
      offsets.push_back(std::ssize(chars));
    }
    text_column made{{gpu(), offsets.size()}, {gpu(), chars.size()}};
    overwrite(made.offsets.values(), offsets);
    overwrite(made.chars.values(), chars);
    return made;
  }

  [[nodiscard]] std::vector<whole_row> rows_of(table_with_text<joined_row> const& joined) const {
    auto const offsets = to_host(gpu(), joined.text.offsets.values());
    auto const chars = to_host(gpu(), joined.text.chars.values());
    std::string const all{chars.begin(), chars.end()};
    EXPECT_EQ(offsets.back(), std::ssize(all));
    std::vector<whole_row> rows;
    for (auto const& bits : bits_of(rows_on_host(gpu(), joined.numbers))) {
      auto const start = offsets.at(rows.size());
      rows.emplace_back(bits, all.substr(start, offsets.at(rows.size() + 1) - start));
    }
    return rows;
  }

  /// Compares with a join on the host, and returns the number of rows.
  std::size_t rows_joined(ids const& left_ids, ids const& right_ids) {
    std::vector<right_row> right;
    std::multimap<std::int64_t, right_row> by_id;
    for (auto const id : right_ids) {
      by_id.emplace(id, right.emplace_back(right_row{id, any_normal(), any_key()}));
    }
    std::vector<left_row> left;
    std::vector<std::string> texts;
    std::vector<whole_row> expected;
    for (auto const id : left_ids) {
      left.push_back({id, any_normal(), any_normal(), std::ssize(left)});
      texts.push_back(("row " + std::to_string(any_key())).substr(0, any_below(30)));
      for (auto [match, end] = by_id.equal_range(id); match != end; ++match) {
        joined_row const row{left.back(), match->second.value, match->second.category};
        expected.emplace_back(std::bit_cast<row_bits<joined_row>>(row), texts.back());
      }
    }

    auto const joined = inner_join(gpu(), {table_of(left), column_of(texts)}, table_of(right));
    EXPECT_TRUE(std::ranges::is_sorted(rows_on_host(gpu(), joined.numbers), {},
                                       [](auto const& row) { return row.left.category; }));
    auto found = rows_of(joined);
    std::ranges::sort(found);
    std::ranges::sort(expected);
    EXPECT_EQ(found, expected);
    return found.size();
  }
};

TEST_F(joining, an_empty_side_gives_no_rows) {
  EXPECT_EQ(rows_joined({}, {}), 0);
  EXPECT_EQ(rows_joined({0, 7}, {}), 0);
  EXPECT_EQ(rows_joined({}, {0, 7}), 0);
}

TEST_F(joining, one_row_matches_one_row_whatever_its_key) {
  for (auto const key : awkward_keys) {
    EXPECT_EQ(rows_joined({key}, {key}), 1);
  }
}

TEST_F(joining, different_keys_never_match) {
  EXPECT_EQ(rows_joined({0, 1, 2}, {-1, 3, std::int64_t{1} << 32U}), 0);
  EXPECT_EQ(rows_joined({-1, 3}, {0, 0}), 0);
}

TEST_F(joining, equal_keys_give_every_pair) {
  EXPECT_EQ(rows_joined(ids(130, 5), ids(300, 5)), 130 * 300);
  EXPECT_EQ(rows_joined(ids(3, 0), ids(33, 0)), 3 * 33);
}

TEST_F(joining, repeated_and_missing_keys_equal_the_reference) {
  EXPECT_GT(rows_joined(any_keys(20'001, 15'000), any_keys(9'999, 20'000)), 5'000);
}

TEST_F(joining, more_pairs_than_a_table_holds_are_refused) {
  constexpr std::size_t rows = 70'000;  // Its square is past 2^32.
  table_with_text<left_row> const left{table_of(std::vector<left_row>(rows)),
                                       column_of(std::vector<std::string>(rows))};
  auto const right = table_of(std::vector<right_row>(rows));
  EXPECT_THAT([&] { std::ignore = inner_join(gpu(), left, right); },
              testing::ThrowsMessage<std::length_error>(testing::HasSubstr("4900000000 rows")));
}

}  // namespace
}  // namespace perflane::bench::dataframe
