#include "dashboard/compact.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace perflane::dashboard {

json short_number(std::optional<double> value) {
  if (!value || !std::isfinite(*value)) {
    return {};
  }
  auto const size = std::abs(*value);
  if (size < 1e15 && (size >= 1e5 || *value == std::trunc(*value))) {
    return std::llround(*value);
  }
  if (size < 1e-15 || size >= 1e15) {  // The power of ten below would not be exact.
    return *value;
  }
  auto const scale = std::pow(10.0, 5 - std::floor(std::log10(size)));
  return std::round(*value * scale) / scale;
}

json page_time(instant time) {
  return time == instant::min()
             ? json{}
             : json(floor<std::chrono::seconds>(time).time_since_epoch().count());
}

json thinned_curve(column_view xs, column_view ys) {
  constexpr std::size_t most_points = 200;
  auto const finite = [](std::optional<double> y) { return y && std::isfinite(*y); };
  if (std::ranges::none_of(ys, finite)) {
    return {};
  }
  auto const count = xs.empty() ? ys.size() : std::min(xs.size(), ys.size());
  auto const stretch = count <= most_points ? 1 : (2 * count + most_points - 1) / most_points;
  auto kept_xs = json::array();
  auto kept_ys = json::array();
  for (std::size_t first = 0; first < count; first += stretch) {
    auto lowest = first;
    auto highest = first;
    for (auto i = first; i < std::min(count, first + stretch); ++i) {
      if (finite(ys[i])) {
        lowest = finite(ys[lowest]) && ys[lowest] <= ys[i] ? lowest : i;
        highest = ys[highest] >= ys[i] ? highest : i;
      }
    }
    for (auto const i : std::set{lowest, highest}) {
      kept_xs.push_back(xs.empty() ? json(i + 1) : short_number(xs[i]));
      kept_ys.push_back(short_number(ys[i]));
    }
  }
  return {{"x", kept_xs}, {"y", kept_ys}};
}

}  // namespace perflane::dashboard
