#include "ops/agreement.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace perflane::ops {

double relative_error(std::span<float const> values, std::span<float const> reference) {
  require(values.size() == reference.size(), "an output and its reference differ in size");
  double error = 0.0;
  double size = 0.0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    double const difference = double{values[i]} - reference[i];
    error += difference * difference;
    size += double{reference[i]} * reference[i];
  }
  return std::isfinite(error) ? std::sqrt(error / size) : NAN;
}

output_check check_against_reference(std::span<float const> values,
                                     std::span<float const> reference, double limit) {
  auto const error = relative_error(values, reference);
  return {error <= limit,
          fmt::format("relative error {:.2g} against the reference, limit {:.2g}", error, limit)};
}

output_check row_errors::check(double limit, double excused_share) const {
  if (std::ranges::any_of(errors_, [](double error) { return std::isnan(error); })) {
    return {false, "a value is not finite"};
  }
  auto sorted = errors_;
  std::ranges::sort(sorted);
  auto const judged =
      sorted.size() - static_cast<std::size_t>(excused_share * static_cast<double>(sorted.size()));
  double const worst = sorted.at(judged - 1);
  return {worst <= limit,
          fmt::format("relative error of at most {:.2g} in {} of {} rows, limit {:.2g}", worst,
                      judged, sorted.size(), limit)};
}

output_digest::output_digest(context const& device, tensor const& x)
    : count_{x.size()}, summary_{device.ops.summarise(x)} {}

output_check output_digest::check_varied(double share) const {
  if (summary_.not_finite > 0) {
    return {false, fmt::format("{} of {} values are not finite", summary_.not_finite, count_)};
  }
  return {static_cast<double>(summary_.changes) > share * static_cast<double>(count_),
          fmt::format("{} finite values, {:.0f}% unlike the one before, hash {:016x}", count_,
                      100.0 * static_cast<double>(summary_.changes) / static_cast<double>(count_),
                      summary_.hash)};
}

output_check output_digest::check_repeats(output_digest const& earlier, double share) const {
  auto varied = check_varied(share);
  if (varied.passed && summary_.hash != earlier.hash()) {
    return {false, fmt::format("the same work gave other bits: hash {:016x}, then {:016x}",
                               earlier.hash(), summary_.hash)};
  }
  return varied;
}

}  // namespace perflane::ops
