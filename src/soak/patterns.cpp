#include "soak/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "support/statistics.hpp"

namespace perflane::soak {
namespace {

constexpr double chance_of_a_trend = 1e-4;
constexpr double least_rise_in_deviations = 3.0;
constexpr double deviations_per_median_error = 1.4826;  // of a normal law

std::vector<double> coordinates(std::span<point const> points, double point::*axis) {
  std::vector<double> values(points.size());
  std::ranges::transform(points, values.begin(), axis);
  return values;
}

point centre_of(std::span<point const> points) {
  return {median(coordinates(points, &point::x)), median(coordinates(points, &point::y))};
}

/// The ranks of the values, around a mean of 0. Equal values share a rank.
std::vector<double> centred_ranks(std::vector<double> values) {
  auto sorted = values;
  std::ranges::sort(sorted);
  for (auto& value : values) {
    auto const [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
    value = static_cast<double>((first - sorted.begin()) - (sorted.end() - last)) / 2;
  }
  return values;
}

/// Whether y rises with x, by Spearman's one-sided test.
bool rises_in_rank(std::span<point const> points) {
  auto const x = centred_ranks(coordinates(points, &point::x));
  auto const y = centred_ranks(coordinates(points, &point::y));
  auto const dot = [](auto const& a, auto const& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  auto const freedom = points.size() - 2;
  auto const t = student_t_bound(chance_of_a_trend, freedom);
  auto const least_correlation = t / std::sqrt(t * t + static_cast<double>(freedom));
  return dot(x, y) > least_correlation * std::sqrt(dot(x, x) * dot(y, y));
}

/// Otsu's threshold: the count of the sorted values that belong below it.
std::size_t best_split(std::span<double const> sorted, std::size_t least) {
  auto const centre = mean(sorted);
  auto best = least;
  double best_score = 0.0;
  double below = 0.0;
  for (std::size_t count = 1; count + least <= sorted.size(); ++count) {
    below += sorted[count - 1] - centre;
    auto const score = below * below / static_cast<double>(count * (sorted.size() - count));
    if (count >= least && score > best_score) {
      best = count;
      best_score = score;
    }
  }
  return best;
}

}  // namespace

std::optional<trend> trend_in(std::vector<point> points) {
  if (points.size() < runs_for_patterns) {
    return std::nullopt;
  }
  std::ranges::stable_sort(points, {}, &point::x);
  std::span<point const> const all{points};
  auto const count = std::max<std::size_t>(3, all.size() / 10);
  trend found{.low = centre_of(all.first(count)),
              .high = centre_of(all.last(count)),
              .middle_y = centre_of(all.subspan((all.size() - count) / 2, count)).y};
  if (found.low.x == found.high.x) {
    return std::nullopt;
  }
  std::vector<double> errors;
  for (std::size_t i = 0; i < count; ++i) {
    errors.push_back(std::abs(all[i].y - found.low.y));
    errors.push_back(std::abs(all.last(count)[i].y - found.high.y));
  }
  auto const scatter = deviations_per_median_error * median(errors);
  found.rises =
      found.high.y - found.low.y > least_rise_in_deviations * scatter && rises_in_rank(all);
  return found;
}

std::optional<two_levels> two_levels_in(std::vector<double> values, std::size_t runs) {
  if (runs < runs_for_patterns || values.size() < runs) {
    return std::nullopt;
  }
  std::ranges::sort(values);
  auto const split = best_split(values, std::max(3 * values.size() / runs, values.size() / 20));
  auto const low = std::span{values}.first(split);
  auto const high = std::span{values}.subspan(split);
  two_levels const found{
      .low = low[low.size() / 2],
      .high = high[high.size() / 2],
      .high_share = static_cast<double>(high.size()) / static_cast<double>(values.size())};

  // The halves of one normal law lie 2.2 of their deviations apart, and those of a steady drift
  // 3.5. Few runs fall into clumps by chance, so they need a wider gap.
  auto const least_gap = 5.0 + 70.0 / static_cast<double>(runs);
  auto const scatter = std::hypot(standard_deviation(low), standard_deviation(high)) / std::sqrt(2);
  return found.high - found.low > least_gap * scatter ? std::optional{found} : std::nullopt;
}

}  // namespace perflane::soak
