#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "config/devices.hpp"
#include "machine/lanes.hpp"
#include "runner/catalog.hpp"
#include "runner/config_folder.hpp"

namespace perflane {

struct config_problem {
  fs::path file;
  std::string message;
  bool worker_failed = false;  ///< A worker is broken, so the file itself may be sound.
};

/// The benchmarks of some config files. A file with any problem gives no benchmark.
struct suite {
  std::vector<benchmark> benchmarks;
  std::vector<config_problem> problems;
  std::set<unlisted_device> unlisted_devices;

  /// Throws input_error with the first problem, if there is one.
  void require_sound() const;
  /// A warning for each device that a config names, and that is neither in lanes.json nor `here`.
  [[nodiscard]] std::vector<std::string> warnings(machine const& here) const;
};

/// The ids that name a config's work: a cohort without its recipe, hardware and software.
[[nodiscard]] cohort work_of(config const& file);

/// Configs that no worker has seen yet.
struct unchecked_configs {
  std::vector<config> configs;
  std::vector<config_problem> problems;
};

/// Reads the files that load_suite takes, and has a project's programs list their cases. It starts
/// no worker.
[[nodiscard]] unchecked_configs read_configs(fs::path const& configs_folder);

/// Reads and describes a folder's configs, and throws input_error if it has none. With `id_pattern`
/// only those whose id matches are described, but a file that cannot be read is still a problem.
[[nodiscard]] suite load_suite(fs::path const& configs_folder, worker_catalog const& workers,
                               lane_table const& lanes, std::string const& id_pattern = {});

/// Has the workers check and describe configs that are already read.
[[nodiscard]] suite make_suite(std::span<config const> configs, worker_catalog const& workers,
                               lane_table const& lanes);

/// Makes a test of whether `pattern` is in an id or any label, as plain text or as a regular
/// expression.
[[nodiscard]] std::function<bool(std::string const&, std::vector<std::string> const&)>
pattern_filter(std::string const& pattern);

/// Whether `pattern` starts as the names of a command's results do, with "BENCHMARK_ID/".
[[nodiscard]] bool names_results_of(std::string const& pattern, std::string const& benchmark_id);

/// The benchmarks whose id or any label matches `pattern`, and the commands of whose results it
/// names some. `giving_results` are the ids of further such commands. Throws input_error for none.
[[nodiscard]] std::vector<benchmark> matching(std::vector<benchmark> benchmarks,
                                              std::string const& pattern,
                                              std::set<std::string> const& giving_results = {});

}  // namespace perflane
