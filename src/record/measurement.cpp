#include "record/measurement.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "support/statistics.hpp"

namespace perflane {

reading const* measurement::find(std::string const& metric) const {
  auto const found =
      std::ranges::find(readings, metric, [](reading const& item) { return item.spec.name; });
  return found == readings.end() ? nullptr : &*found;
}

reading make_reading(metric_spec spec, std::vector<double> samples) {
  reading made{.spec = std::move(spec), .samples = std::move(samples)};
  auto const broken = std::ranges::find_if(made.samples, [&](double value) {
    return !std::isfinite(value) || (value <= 0 && made.spec.kind != metric_class::count);
  });
  if (made.samples.empty()) {
    made.missing_reason = "the worker did not report it";
  } else if (broken != made.samples.end()) {
    made.missing_reason = fmt::format("a sample is {}, which is no measurement", *broken);
  } else {
    made.value = median(made.samples);
  }
  return made;
}

}  // namespace perflane
