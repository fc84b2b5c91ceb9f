#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace perflane {

/// The repetitions of one Google Benchmark case. Aggregate rows are left out.
struct gbench_case {
  std::string name;
  std::string error;  ///< Why the case failed or skipped itself; it then has no samples.
  std::string label;  ///< The last one set.
  /// `time_s` and each counter, one value per repetition. They may be non-finite.
  std::map<std::string, std::vector<double>> samples;
};

/// Reads Google Benchmark's JSON output. Throws input_error, with `name`, for a file that is cut
/// off or holds no results.
[[nodiscard]] std::vector<gbench_case> parse_gbench(std::string_view bytes,
                                                    std::string const& name);

}  // namespace perflane
