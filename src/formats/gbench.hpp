#pragma once

#include <map>
#include <string>

#include <vector>

#include "support/json_field.hpp"

namespace perflane {

/// The repetitions of one Google Benchmark case. Aggregate rows are left out, unless the file has
/// nothing else.
struct gbench_case {
  std::string name;
  std::string error;  ///< Why the case failed or skipped itself; it then has no samples.
  bool skipped = false;
  std::string label;  ///< The last one set.
  /// `time_s` and each counter, one value per repetition. They may be non-finite.
  std::map<std::string, std::vector<double>> samples;
  bool only_median = false;  ///< The file has only aggregates, and `samples` holds their median.
  /// With `only_median`: `repetitions`, `mean_time_s` and `stddev_time_s`.
  std::map<std::string, double> aggregates;
};

/// Reads Google Benchmark's JSON output. Throws input_error if it holds no results.
[[nodiscard]] std::vector<gbench_case> read_gbench(json_field const& root);

}  // namespace perflane
