#pragma once

// The three implementations of `program`.

#include <functional>

#include "runner/program.hpp"
#include "runner/project.hpp"

namespace perflane {

/// A program that links perflane::worker_main, or a list of workloads that the build left out.
[[nodiscard]] std::shared_ptr<program const> make_worker_program(fs::path file);

/// A project's Google Benchmark program that knows nothing of perflane. Each config runs one of its
/// cases, and there is no output check.
[[nodiscard]] std::shared_ptr<program const> make_gbench_program(project_target target);

/// Any program that a config with the `workload_id` "command" spells out. Its results are those
/// that it writes, or else its wall time.
[[nodiscard]] std::shared_ptr<program const> make_command_program();

/// Whether a file is a list that perflane_declare_unbuilt() wrote.
[[nodiscard]] inline bool lists_unbuilt(fs::path const& file) {
  return file.string().ends_with(".unbuilt.json");
}

/// What a process that runs under Google Benchmark measured, as `read` fills it in. The process's
/// own failure, which has `code`, outranks whatever is wrong with its results.
[[nodiscard]] measurement measurement_of(process_result const& ended, failure_code code,
                                         std::function<void(measurement&)> const& read);

/// Google Benchmark's flag that picks just the case of this name.
[[nodiscard]] std::string filter_for_case(std::string const& name);
/// Whether a program said that its filter matched nothing. Its exit status depends on its main.
[[nodiscard]] bool matched_no_case(process_result const& ended);

}  // namespace perflane
