#pragma once

// One case of a Google Benchmark program that knows nothing of perflane.

#include <string>

#include "runner/suite.hpp"
#include "support/process.hpp"

namespace perflane {

/// The flag that picks just this case.
[[nodiscard]] std::string filter_for_case(std::string const& name);
/// The exit status after a filter that matches nothing depends on the program's main.
[[nodiscard]] bool matched_no_case(process_result const& ended);

/// Answers for a config that names `target`, without starting it: such a program may need a GPU
/// even to list its cases. Throws input_error.
[[nodiscard]] workload_description describe_plain_case(config const& file,
                                                       project_target const& target);

/// Runs it in a fresh process, which writes Google Benchmark's JSON to `results_path`.
[[nodiscard]] process_result run_plain_case(benchmark const& item, std::string const& results_path);

/// Fills in its readings, or why there are none. There is never an output check.
void read_plain_case(benchmark const& item, std::string const& results, measurement& measured);

}  // namespace perflane
