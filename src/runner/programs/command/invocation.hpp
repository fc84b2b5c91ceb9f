#pragma once

// The params of a `command` config (docs/command-workload.md), and the call that they stand for.

#include <optional>
#include <string>
#include <vector>

#include "runner/suite.hpp"
#include "support/process.hpp"

namespace perflane {

inline constexpr char const* command_workload = "command";

[[nodiscard]] inline bool is_command(config const& file) {
  return file.workload_id == command_workload;
}

/// What a worker would say of it. It has no metrics if the program's results bring their own.
[[nodiscard]] worker_answer describe_command(config const& file);

/// One start of the program, with every placeholder filled in.
struct invocation {
  std::vector<std::string> arguments;
  process_setting setting;
  std::string results_glob;  ///< Absolute; empty if no file is read.
  bool results_are_printed = false;
  std::optional<std::string> pick;  ///< A regular expression on the names of results.

  [[nodiscard]] bool gives_results() const { return results_are_printed || !results_glob.empty(); }
};

/// `scratch` is an empty folder for this start alone. Throws input_error for a mistake in the
/// params, and looks at no file.
[[nodiscard]] invocation invocation_of(benchmark const& item, fs::path const& scratch);

/// Whether it is a command that writes its results to this file, which is then no config.
[[nodiscard]] bool writes_results_to(config const& asked, fs::path const& file);

/// The file to execute, found as a shell in the call's folder and with its PATH would find it.
/// Throws input_error, with the cause, if there is none.
[[nodiscard]] fs::path program_of(invocation const& call);

}  // namespace perflane
