#pragma once

// What the writers of other tools' formats share.

#include "formats/format.hpp"

namespace perflane {

/// The records whose figures stand for their machine. `notify` is told of each other one.
[[nodiscard]] std::vector<record> sound_records(std::span<record const> records,
                                                notifier const& notify);

/// The records that have the time of a sample. Throws input_error if none has.
[[nodiscard]] std::vector<record> timed_records(std::vector<record> records,
                                                notifier const& notify);

/// For a format that describes one machine: the newest sound record of each benchmark. Throws
/// input_error if the records come from several kinds of machine.
[[nodiscard]] std::vector<record> results_of_one_machine(std::span<record const> records,
                                                         notifier const& notify);

/// The GPU's name; empty for host work, and where the record does not say.
[[nodiscard]] std::string gpu_name_of(record const& run);

/// One of the recipe's `params`, or `fallback` where the config did not write it out.
[[nodiscard]] json param_of(record const& run, std::string_view name, json const& fallback = {});

/// The note of this name; empty if the record has none.
[[nodiscard]] std::string note_of(record const& run, std::string const& name);

/// The record's telemetry, which is empty if it has none.
[[nodiscard]] telemetry_summary const& telemetry_of(record const& run);

/// A metric's samples, or its value alone where the record kept none.
[[nodiscard]] std::vector<double> samples_of(record const& run, std::string const& name);

/// The samples of `time_s`, or of FastVideo's `latency`.
[[nodiscard]] std::vector<double> time_samples(record const& run);

/// Such as "perflane-cuda; weights: seeded", so that our model is never taken for another engine's.
[[nodiscard]] std::string engine_and_weights(record const& run);

/// The text as valid UTF-8 with no control characters but line ends and tabs.
[[nodiscard]] std::string well_formed(std::string_view text);

}  // namespace perflane
