#pragma once

// What the writers of other tools' formats share.

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "record/record.hpp"

namespace perflane {

struct exported_file {
  std::string name;  ///< Safe to put under a folder.
  std::string bytes;
};

/// Hears what a format had to leave out.
using omission_sink = std::function<void(std::string const&)>;

/// The record whose verdict stands for each benchmark on each hardware, in order of id.
[[nodiscard]] std::vector<record> newest_verdicts(std::span<record const> records);

/// Those whose figures stand for their machine.
[[nodiscard]] std::vector<record> sound_records(std::span<record const> records,
                                                omission_sink const& tell);

/// Those that have a time. Throws input_error if none has.
[[nodiscard]] std::vector<record> timed_records(std::vector<record> records,
                                                omission_sink const& tell);

/// For a format that describes one machine: the newest sound record of each benchmark. Throws
/// input_error if the records come from several kinds of machine.
[[nodiscard]] std::vector<record> results_of_one_machine(std::span<record const> records,
                                                         omission_sink const& tell);

/// The GPU's name; empty for host work, and where the record does not say.
[[nodiscard]] std::string gpu_name_of(record const& run);

/// The first of a record's `hardware_profile.gpus`, or null.
[[nodiscard]] json const& first_gpu_in(json const& document);

/// One of the recipe's `params`, which holds only those that the config wrote out.
[[nodiscard]] json param_of(record const& run, std::string_view name, json const& fallback);

/// A metric's samples, or its value alone where the record kept none.
[[nodiscard]] std::vector<double> samples_of(record const& run, std::string const& metric);

/// Those of `time_s`, or of FastVideo's `latency`.
[[nodiscard]] std::vector<double> time_samples(record const& run);

/// "perflane-cuda; weights: seeded", so that our model is never taken for another engine's.
[[nodiscard]] std::string engine_and_weights(record const& run);

/// Valid UTF-8 with no control characters but line ends and tabs.
[[nodiscard]] std::string well_formed(std::string_view text);

}  // namespace perflane
