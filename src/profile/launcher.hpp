#pragma once

#include "support/process.hpp"

namespace perflane {

/// How a profiler has a benchmark's program started. An empty one changes nothing.
struct launcher {
  std::vector<std::string> prefix;  ///< A program that starts it, with that one's arguments.
  std::map<std::string, std::string> variables;

  [[nodiscard]] bool is_profiler() const { return !prefix.empty() || !variables.empty(); }

  /// As run_process().
  [[nodiscard]] process_result run(std::vector<std::string> arguments,
                                   std::chrono::duration<double> time_limit,
                                   process_setting setting = {}) const {
    arguments.insert(arguments.begin(), prefix.begin(), prefix.end());
    for (auto const& [name, value] : variables) {
      setting.variables[name] = value;
    }
    return run_process(std::move(arguments), time_limit, setting);
  }
};

}  // namespace perflane
