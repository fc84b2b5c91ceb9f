#pragma once

#include <map>
#include <string>
#include <vector>

#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "support/process.hpp"

namespace perflane::test {

inline std::string const built_command = BUILD_DIR "/bin/perflane";

struct command_result : process_result {
  [[nodiscard]] json as_json() const { return json::parse(output); }
  [[nodiscard]] std::string text() const { return output + errors; }
};

/// Matches a command's result, and shows all that it printed when it does not.
MATCHER_P(exits_with, status, "") {
  *result_listener << "it exited with " << arg.exit_code << " after:\n" << arg.text();
  return arg.exit_code == status;
}

/// Runs the real programs as a user would, on a pretend machine with its own configs, store and
/// lock. It has no GPU until one is plugged in.
class sandbox : public testing::Test {
 protected:
  using variables = std::map<std::string, std::string>;

  sandbox();

  /// `uuid` picks a card of the stand-in NVML.
  void plug_in(std::string const& name, std::string const& uuid = "GPU-busy");
  void set_probe(std::string const& script) const;

  /// A host benchmark of the scripted workload, with a JSON merge patch applied.
  void add_config(std::string const& id, std::string const& patch = "{}") const;
  /// The same for one GPU.
  void add_gpu_config(std::string const& id, std::string const& patch = "{}") const;

  [[nodiscard]] command_result execute(std::vector<std::string> const& command,
                                       variables const& extra = {}) const;
  [[nodiscard]] command_result perflane(std::vector<std::string> arguments,
                                        variables const& extra = {}) const;
  [[nodiscard]] command_result ctest(std::vector<std::string> arguments,
                                     variables const& extra = {}) const;

  [[nodiscard]] std::vector<json> stored_records() const;

  scratch_folder folder;
  variables settings;
};

}  // namespace perflane::test
