#pragma once

// A run of a benchmark gives one result, but a command's program may write several. They are judged
// one by one, and none may go missing unnoticed.

#include <span>
#include <string>
#include <vector>

#include "store/store.hpp"

namespace perflane {

[[nodiscard]] inline std::string const& result_id(run_result const& result) {
  return result.identity.benchmark_id;
}
[[nodiscard]] std::vector<std::string> result_ids(std::span<run_result const> results);

/// Whether a run's only result is a failure or a wrong output.
[[nodiscard]] inline bool gave_nothing(std::span<run_result const> results) {
  return results.size() == 1 && results.front().measured.is_broken();
}

/// What a later run measured for each of the first run's results. If the later run gave nothing, or
/// other results or metrics, each measurement has that failure.
[[nodiscard]] std::vector<measurement> aligned_with(std::span<run_result const> first,
                                                    std::span<run_result const> later);

/// Whether `results` lack an `earlier` result of the same version of the same config.
[[nodiscard]] bool is_lost(identity const& earlier, std::span<run_result const> results);

/// The ids of the lost results among those that have a baseline on this kind of machine.
[[nodiscard]] std::vector<std::string> lost_since_baseline(store const& records,
                                                           std::span<run_result const> results);

/// The failure of a run that did not write the results with these ids.
[[nodiscard]] run_failure missing_results_failure(std::vector<std::string> const& ids);

}  // namespace perflane
