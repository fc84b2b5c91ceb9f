#include "models/wan/positions.hpp"

#include <cmath>

namespace perflane::models::wan {
namespace {

constexpr double plain_theta = 10'000.0;

/// Wave `index` of `count`, whose frequencies fall from 1 towards 1 / `theta`.
double angle(double position, std::int64_t index, std::int64_t count, double theta) {
  return position * std::pow(theta, -static_cast<double>(index) / static_cast<double>(count));
}

}  // namespace

std::vector<float> rope_table(ops::dims const& grid, std::int64_t head_dim,
                              std::array<double, 3> const& scales) {
  auto const spatial_pairs = head_dim / 6;
  std::array const pairs{head_dim / 2 - 2 * spatial_pairs, spatial_pairs, spatial_pairs};
  std::vector<float> table;
  table.reserve(grid.product() * head_dim);
  for (std::int64_t token = 0; token < grid.product(); ++token) {
    std::array const position{token / (grid[1] * grid[2]), token / grid[2] % grid[1],
                              token % grid[2]};
    for (std::size_t axis = 0; axis < pairs.size(); ++axis) {
      auto const count = static_cast<double>(pairs.at(axis));
      double const theta = plain_theta * std::pow(scales.at(axis), count / (count - 1));
      for (std::int64_t pair = 0; pair < pairs.at(axis); ++pair) {
        double const radians =
            angle(static_cast<double>(position.at(axis)), pair, pairs.at(axis), theta);
        table.push_back(static_cast<float>(std::cos(radians)));
        table.push_back(static_cast<float>(std::sin(radians)));
      }
    }
  }
  return table;
}

}  // namespace perflane::models::wan
