#include "support/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perflane {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values.at((values.size() - 1) / 2), values.at(values.size() / 2));
}

double mean(std::span<double const> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double deviation(std::span<double const> values) {
  auto const centre = mean(values);
  if (values.size() < 2 || centre == 0.0) {
    return 0.0;
  }
  double squares = 0.0;
  for (double const value : values) {
    squares += (value - centre) * (value - centre);
  }
  return std::sqrt(squares / static_cast<double>(values.size() - 1)) / std::abs(centre);
}

}  // namespace perflane
