#pragma once

// Shapes in a series of numbers. Each must stand well clear of the series' own noise.

#include <cstddef>
#include <optional>
#include <vector>

namespace perflane::soak {

/// Fewer runs show neither a trend nor two speeds.
inline constexpr std::size_t runs_for_patterns = 10;

struct point {
  double x = 0.0;
  double y = 0.0;
};

/// How y changes with x. Medians of the ends are compared, since a GPU's speed against its
/// temperature is flat up to a knee, and no straight line.
struct trend {
  point low;   ///< The centre of the tenth of the points with the lowest x, three at least.
  point high;  ///< The centre of as many with the highest x.
  double middle_y = 0.0;
  /// y rises with x in rank beyond chance, and by more than the scatter at the ends.
  bool rises = false;
};

/// The trend of the points; nothing for too few, or where x does not vary.
[[nodiscard]] std::optional<trend> trend_in(std::vector<point> points);

struct two_levels {
  double low = 0.0;
  double high = 0.0;
  double high_share = 0.0;
};

/// Whether the values gather around two levels, each with a twentieth of them and three runs'
/// worth at least. They come from `runs` processes; those of one process are not independent.
[[nodiscard]] std::optional<two_levels> two_levels_in(std::vector<double> values, std::size_t runs);

}  // namespace perflane::soak
