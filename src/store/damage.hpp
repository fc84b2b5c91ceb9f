#pragma once

// Tells a stray file, which a verdict can ignore, from the loss of a record that it rests on.

#include <span>
#include <string>

#include "gate/history.hpp"
#include "store/index.hpp"

namespace perflane {

/// The top folder of a benchmark's records.
[[nodiscard]] fs::path benchmark_folder(std::string const& benchmark_id);
/// The folder of a batch and of the runs that passed against it. Its name is all that is left of
/// their worth once they cannot be read.
[[nodiscard]] std::string batch_folder(std::string const& batch);

/// As read_record, but one of ours that is eligible must have all its values.
[[nodiscard]] record read_baseline_record(fs::path const& file);
/// The same for a record that has been read from `name`.
[[nodiscard]] record as_baseline_record(record read, std::string const& name);

/// A file's problem as history::damage.
[[nodiscard]] std::string as_damage(std::string const& problem);

/// The history::damage of a benchmark whose baseline is `in_force`, which may be null.
[[nodiscard]] std::string damage_to(std::string const& benchmark_id,
                                    history_replay::lineage const* in_force,
                                    std::span<unreadable_file const> unreadable,
                                    record_index& index, fs::path const& root);

}  // namespace perflane
