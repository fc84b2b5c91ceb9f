#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/json_field.hpp"

namespace perflane {

struct static_limit {
  std::string key;  ///< As written: "min_tflops".
  std::string metric;
  bool is_minimum = false;
  double value = 0.0;
};

/// One entry of `thresholds`.
struct limit_block {
  std::string device;  ///< Whole words of a device's name, or "default".
  std::vector<static_limit> limits;
};

/// One entry of `regression_thresholds`. Percentages are fractions: 0.05 is 5%.
struct regression_override {
  std::optional<double> threshold_percent;
  std::optional<double> warn_percent;
  std::optional<double> threshold_absolute;
  std::optional<bool> gated;
};

/// Refuses `words`, from `field`, if no device's name can hold them. They would quietly switch off
/// a limit or a whole benchmark.
void check_device_words(json_field const& field, std::string const& words);

/// Of one block.
[[nodiscard]] std::vector<static_limit> read_limits(json_field const& block);
[[nodiscard]] std::vector<limit_block> read_static_limits(json_field const& thresholds);
[[nodiscard]] std::map<std::string, regression_override> read_regression_overrides(
    json_field const& thresholds);

/// The limits of the first block that names the device, else of "default", else none.
[[nodiscard]] std::vector<static_limit> limits_for(std::span<limit_block const> blocks,
                                                   std::string_view device_name);

}  // namespace perflane
