#include "workloads/dataframe/group_by.hpp"

#include <map>

#include "bench/workloads/dataframe/on_tables.hpp"

namespace perflane::bench::dataframe {
namespace {

/// By the definitions, with two passes for the deviation.
group_row group_on_host(std::vector<keyed_row> const& rows) {
  auto const size = static_cast<double>(rows.size());
  group_row group{.key = rows[0].key, .min1 = rows[0].value1, .max1 = rows[0].value1};
  for (auto const& row : rows) {
    group.mean1 += row.value1;
    group.min1 = std::min(group.min1, row.value1);
    group.max1 = std::max(group.max1, row.value1);
    group.sum2 += row.value2;
    group.mean3 += row.value3;
    group.count_sum += row.count;
  }
  group.mean1 /= size;
  group.mean2 = group.sum2 / size;
  group.mean3 /= size;
  for (auto const& row : rows) {
    group.deviation1 += (row.value1 - group.mean1) * (row.value1 - group.mean1);
  }
  group.deviation1 = std::sqrt(group.deviation1 / (size - 1));
  return group;
}

auto exact_fields(group_row const& group) {
  return std::tuple{group.key,  group.mean1, group.min1,  group.max1,
                    group.sum2, group.mean2, group.mean3, group.count_sum};
}

class grouping : public on_tables {
 protected:
  /// Compares with a group-by on the host, and returns the number of groups.
  std::size_t groups_of(std::vector<std::int64_t> const& keys, std::size_t guess,
                        double offset = 0) {
    auto const eighths = [&] { return static_cast<double>(any_below(81) - 40) / 8; };
    std::vector<keyed_row> rows;
    std::map<std::int64_t, std::vector<keyed_row>> expected;
    for (auto const key : keys) {
      rows.push_back({key, offset + eighths(), eighths(), eighths(), any_key() >> 20U});
      expected[key].push_back(rows.back());
    }

    auto const found = rows_on_host(gpu(), group_by(gpu(), table_of(rows), guess));
    EXPECT_EQ(found.size(), expected.size());
    for (auto const& group : found) {
      auto const reference = group_on_host(expected.at(group.key));
      expected.erase(group.key);
      EXPECT_EQ(exact_fields(group), exact_fields(reference));
      EXPECT_THAT(group.deviation1, testing::NanSensitiveDoubleNear(reference.deviation1, 1e-10));
      if (HasFailure()) {
        break;
      }
    }
    return found.size();
  }
};

TEST_F(grouping, no_rows_give_no_groups) { EXPECT_EQ(groups_of({}, 10), 0); }

TEST_F(grouping, one_row_is_a_group_with_no_deviation) {
  for (auto const key : awkward_keys) {
    EXPECT_EQ(groups_of({key}, 1), 1);
  }
}

TEST_F(grouping, equal_keys_give_one_group) {
  EXPECT_EQ(groups_of(std::vector<std::int64_t>(10'001, -7), 1), 1);
}

TEST_F(grouping, few_and_many_groups_equal_the_reference) {
  EXPECT_EQ(groups_of(any_keys(5'003, 7), 7), 7);
  EXPECT_GT(groups_of(any_keys(400'003, 50'000), 50'000), 49'000);
}

TEST_F(grouping, a_wrong_guess_at_the_groups_changes_nothing) {
  auto const keys = any_keys(20'000, 5'000);
  EXPECT_EQ(groups_of(keys, 0), groups_of(keys, 1'000'000'000));
}

TEST_F(grouping, a_large_mean_does_not_swamp_the_deviation) {
  EXPECT_EQ(groups_of(any_keys(3'000, 10), 10, 1e9), 10);
}

}  // namespace
}  // namespace perflane::bench::dataframe
