#include "ops/backend.hpp"

#include <algorithm>
#include <utility>

#include <perflane/timing.hpp>

namespace perflane::ops {

value_summary memory_ops::summarise(tensor const& x) {
  constexpr std::int64_t values_at_once = 1 << 20;
  auto const step = std::max<std::int64_t>(1, values_at_once / (x.size() / x.shape[0]));
  value_summary summary;
  std::vector<float> values;
  std::uint64_t index = 0;
  float before = NAN;
  for (std::int64_t first = 0; first < x.shape[0]; first += step) {
    auto const part = x.slice(0, first, std::min(step, x.shape[0] - first));
    values.resize(part.size());
    download(values, part);
    for (float const value : values) {
      summary.add(index++, value, std::exchange(before, value));
    }
  }
  return summary;
}

double backend::time(work const& queue) { return time_on_host(queue); }

std::vector<double> backend::time_laps(std::size_t count,
                                       std::function<void(std::size_t)> const& queue) {
  std::vector<double> laps(count);
  for (std::size_t lap = 0; lap < count; ++lap) {
    laps[lap] = time([&] { queue(lap); });
  }
  return laps;
}

}  // namespace perflane::ops
