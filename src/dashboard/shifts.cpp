// Finds the lasting steps in a metric's history.

#include <algorithm>
#include <cmath>
#include <limits>

#include "dashboard/series.hpp"
#include "support/statistics.hpp"

namespace perflane::dashboard {
namespace {

// All sizes are differences of logarithms, and so near enough fractions.
constexpr double least_step = 0.01;
constexpr double least_noise = 0.0005;
/// A smaller step cannot be pinned to one run, nor told from a drift.
constexpr double least_step_in_noise = 4.0;
constexpr double false_step_tail = 1e-5;
/// How much better than a slope a step must fit, in variances of the noise. A step of six
/// deviations, with ten runs a side, gains about 45.
constexpr double least_gain_over_slope = 14.0;

constexpr std::size_t shortest_level = 3;
/// Bounds the search. A longer level is cut, and the cut then fails the test for a step.
constexpr std::size_t longest_level = 200;
constexpr std::size_t runs_compared = 10;

double median_level(std::span<double const> levels) {
  return median({levels.begin(), levels.end()});
}

/// The standard deviation from one run to the next. A step or an outlier spoils only one or two
/// differences, which their median ignores.
double noise_between_runs(std::span<double const> levels) {
  constexpr double median_difference_of_normals = 0.9539;
  std::vector<double> differences;
  for (std::size_t i = 1; i < levels.size(); ++i) {
    differences.push_back(std::abs(levels[i] - levels[i - 1]));
  }
  return std::max(least_noise, median(differences) / median_difference_of_normals);
}

/// Hampel's test: an outlier is far from the median of the five values around it, as the edge of a
/// step is not. Outliers are left out, since a neighbour's value in their place can fake a short
/// level.
std::vector<std::size_t> places_without_outliers(std::span<double const> levels, double noise) {
  constexpr std::size_t width = 2 * shortest_level - 1;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    auto const first = std::min(i - std::min(i, width / 2), levels.size() - width);
    auto const centre = median_level(levels.subspan(first, width));
    if (std::abs(levels[i] - centre) <= least_step_in_noise * noise) {
      places.push_back(i);
    }
  }
  return places;
}

/// Optimal partitioning: where each level starts, and the end, such that the squared error and a
/// penalty for each level are least.
std::vector<std::size_t> level_edges(std::span<double const> levels, double penalty) {
  auto const count = levels.size();
  std::vector<double> sums{0.0};
  for (double const level : levels) {
    sums.push_back(sums.back() + level - levels.front());
  }
  // The sum of squares is the same for every partition, so the costs leave it out.
  std::vector<double> cost(count + 1, std::numeric_limits<double>::infinity());
  std::vector<std::size_t> last_start(count + 1);
  cost[0] = 0.0;
  for (auto end = shortest_level; end <= count; ++end) {
    for (auto start = end - std::min(end, longest_level); start + shortest_level <= end; ++start) {
      auto const sum = sums[end] - sums[start];
      auto const total = cost[start] + penalty - sum * sum / static_cast<double>(end - start);
      if (total < cost[end]) {
        cost[end] = total;
        last_start[end] = start;
      }
    }
  }
  std::vector<std::size_t> edges{count};
  while (edges.back() > 0) {
    edges.push_back(last_start[edges.back()]);
  }
  std::ranges::reverse(edges);
  return edges;
}

double squares_about_mean(std::span<double const> levels) {
  return static_cast<double>(levels.size() - 1) * std::pow(standard_deviation(levels), 2);
}

/// What is left of the sum of squares about the best straight line through `levels`.
double squares_about_line(std::span<double const> levels) {
  auto const count = static_cast<double>(levels.size());
  double moment = 0.0;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    moment += (static_cast<double>(i) - (count - 1) / 2) * levels[i];
  }
  return squares_about_mean(levels) - moment * moment * 12 / (count * (count * count - 1));
}

/// Partitioning cuts a drift into stairs, but a slope fits those about as well as a step does.
bool is_drift(std::span<double const> before, std::span<double const> after, double noise) {
  auto const as_slope = squares_about_line({before.begin(), after.end()});
  auto const as_step = squares_about_mean(before) + squares_about_mean(after);
  return as_slope - as_step < least_gain_over_slope * noise * noise;
}

/// Student's test, with the larger of the whole series' noise and that around the edge.
bool is_step(std::span<double const> before, std::span<double const> after, double noise) {
  auto const size = std::abs(median_level(after) - median_level(before));
  if (size < std::max(least_step, least_step_in_noise * noise)) {
    return false;
  }
  auto const count = [](auto side) { return static_cast<double>(side.size()); };
  auto const squares = squares_about_mean(before) + squares_about_mean(after);
  auto const freedom = before.size() + after.size() - 2;
  auto const spread = std::max(noise, std::sqrt(squares / static_cast<double>(freedom)));
  auto const bound =
      student_t_bound(false_step_tail, freedom) * std::sqrt(1 / count(before) + 1 / count(after));
  return size >= spread * std::max(least_step_in_noise, bound);
}

}  // namespace

std::vector<shift> find_shifts(std::span<double const> values) {
  if (values.size() < 2 * shortest_level) {
    return {};
  }
  std::vector<double> logarithms;
  for (double const value : values) {
    logarithms.push_back(std::log(value));
  }
  auto const noise = noise_between_runs(logarithms);
  auto const places = places_without_outliers(logarithms, noise);
  if (places.size() < 2 * shortest_level) {
    return {};
  }
  std::vector<double> kept(places.size());
  std::ranges::transform(places, kept.begin(), [&](std::size_t at) { return logarithms[at]; });
  std::span<double const> const levels{kept};
  auto const edges =
      level_edges(levels, 4 * noise * noise * std::log(static_cast<double>(levels.size())));

  std::vector<shift> found;
  for (std::size_t i = 1; i + 1 < edges.size(); ++i) {
    auto const at = edges[i];
    auto const before = levels.first(at).last(std::min(runs_compared, at - edges[i - 1]));
    auto const after = levels.subspan(at, std::min(runs_compared, edges[i + 1] - at));
    if (is_step(before, after, noise) && !is_drift(before, after, noise)) {
      found.push_back({places[at], std::exp(median_level(before)), std::exp(median_level(after))});
    }
  }
  return found;
}

}  // namespace perflane::dashboard
