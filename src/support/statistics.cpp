#include "support/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/students_t.hpp>

namespace perflane {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values.at((values.size() - 1) / 2), values.at(values.size() / 2));
}

double mean(std::span<double const> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double standard_deviation(std::span<double const> values) {
  auto const centre = mean(values);
  if (values.size() < 2) {
    return 0.0;
  }
  double squares = 0.0;
  for (double const value : values) {
    squares += (value - centre) * (value - centre);
  }
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double deviation(std::span<double const> values) {
  auto const centre = mean(values);
  return centre == 0.0 ? 0.0 : standard_deviation(values) / std::abs(centre);
}

double student_t_bound(double tail, std::size_t degrees_of_freedom) {
  // Boost would otherwise compute in long double, which ARM64 does in software.
  using in_double = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  boost::math::students_t_distribution<double, in_double> const t{
      static_cast<double>(degrees_of_freedom)};
  return quantile(complement(t, tail));
}

}  // namespace perflane
