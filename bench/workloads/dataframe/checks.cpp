#include "workloads/dataframe/checks.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <perflane/checks.hpp>

namespace perflane::bench::dataframe {
namespace {

/// The variance is the one aggregate that rounds on the way. Its terms are below 100, so rounding
/// stays near 1e-14.
constexpr double variance_tolerance = 1e-12;

output_check check_order(std::uint64_t misplaced) {
  return {misplaced == 0, fmt::format("{} rows are out of order", misplaced)};
}

bool has_variance(double deviation, group_tally const& tally) {
  if (tally.rows == 1) {
    return std::isnan(deviation);
  }
  auto const rows = static_cast<long double>(tally.rows);
  auto const sum = static_cast<long double>(tally.sum1);
  auto const in_steps = (static_cast<long double>(tally.squares1) - sum * sum / rows) / (rows - 1);
  return deviation >= 0 &&
         std::abs(deviation * deviation - in_steps * value_step * value_step) <= variance_tolerance;
}

/// The name of the first wrong aggregate, or nothing if all eight are right.
std::string_view wrong_aggregate(group_row const& group, group_tally const& tally) {
  auto const value = [](long long steps) { return static_cast<double>(steps) * value_step; };
  auto const rows = static_cast<double>(tally.rows);
  for (auto const& [name, is_right] :
       {std::pair{"mean1", group.mean1 == value(tally.sum1) / rows},
        std::pair{"deviation1", has_variance(group.deviation1, tally)},
        std::pair{"min1", group.min1 == value(tally.min1)},
        std::pair{"max1", group.max1 == value(tally.max1)},
        std::pair{"sum2", group.sum2 == value(tally.sum2)},
        std::pair{"mean2", group.mean2 == value(tally.sum2) / rows},
        std::pair{"mean3", group.mean3 == value(tally.sum3) / rows},
        std::pair{"count_sum", group.count_sum == tally.count_sum}}) {
    if (!is_right) {
      return name;
    }
  }
  return {};
}

}  // namespace

output_check check_same_rows(fingerprint found, fingerprint expected) {
  if (found.rows != expected.rows) {
    return {false, fmt::format("{} rows instead of {}", found.rows, expected.rows)};
  }
  bool const same = found == expected;
  return {same, fmt::format("the checksum of all columns of {} rows is {}", found.rows,
                            same ? "right" : "wrong")};
}

output_check check_sorted(context const& gpu, table<event_row> const& result,
                          table<event_row> const& input) {
  return combine(
      {{"rows", check_same_rows(fingerprint_of(gpu, result), fingerprint_of(gpu, input))},
       {"order", check_order(rows_out_of_key_order(gpu, result))}});
}

output_check check_filtered(context const& gpu, table<event_row> const& result,
                            table<event_row> const& input) {
  return combine(
      {{"rows", check_same_rows(fingerprint_of(gpu, result), expected_of_filter(gpu, input))},
       {"order", check_order(rows_out_of_time_order(gpu, result))}});
}

output_check check_groups(context const& gpu, table<group_row> const& result,
                          std::span<group_tally const> tallies) {
  auto const groups =
      std::ranges::count_if(tallies, [](auto const& tally) { return tally.rows > 0; });
  if (std::cmp_not_equal(result.rows(), groups)) {
    return {false, fmt::format("{} groups instead of {}", result.rows(), groups)};
  }

  std::vector<bool> was_seen(tallies.size());
  for (auto const& group : rows_on_host(gpu, result)) {
    auto const number = number_of(group.key);
    if (number >= tallies.size() || tallies[number].rows == 0 || was_seen[number]) {
      return {false, fmt::format("the key {} is repeated, or is not in the input", group.key)};
    }
    was_seen[number] = true;
    if (auto const name = wrong_aggregate(group, tallies[number]); !name.empty()) {
      return {false, fmt::format("{} is wrong for the key {}", name, group.key)};
    }
  }
  return {true, fmt::format("all {} groups equal a tally in integers, the variance to within {}",
                            result.rows(), variance_tolerance)};
}

}  // namespace perflane::bench::dataframe
