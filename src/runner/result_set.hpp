#pragma once

// A run of a benchmark gives one result, but a command's program may write several. They are judged
// one by one, and none may go missing unnoticed.

#include <span>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "formats/results.hpp"
#include "store/store.hpp"

namespace perflane {

[[nodiscard]] std::string result_id(saved_result const& result);
[[nodiscard]] std::vector<std::string> result_ids(std::span<saved_result const> results);

/// Whether the run has only a failure to show.
[[nodiscard]] bool gave_nothing(std::span<saved_result const> results);

/// What a later run measured for each of the first run's results. If it gave nothing, or other
/// results or metrics, each has that failure.
[[nodiscard]] std::vector<measurement> aligned_with(std::span<saved_result const> first,
                                                    std::span<saved_result const> later);

/// Adds the field `command`, by which a result is known as this config's whatever its identity.
void note_config(saved_result& result, config const& file);
/// Whether it has that field.
[[nodiscard]] bool wrote_its_result(saved_result const& result);

/// The id that selects a result's config. A result that a command wrote may have another.
[[nodiscard]] std::string config_id_of(record const& run);

/// Whether `earlier`, a record or an identity, is of the same version of the same config as
/// `results`, and is missing from them.
[[nodiscard]] bool is_lost(json const& earlier, std::span<saved_result const> results);

/// The ids of the lost results among those that have had a baseline on this kind of machine.
[[nodiscard]] std::vector<std::string> lost_since_baseline(store const& records,
                                                           std::span<saved_result const> results);

/// The failure of a run that lacks these.
[[nodiscard]] std::string loss_of_results(std::vector<std::string> const& ids);

}  // namespace perflane
