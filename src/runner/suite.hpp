#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "config/devices.hpp"
#include "machine/lanes.hpp"
#include "runner/catalog.hpp"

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

  /// A warning for each device that a config names, and that is neither in lanes.json nor `here`.
  [[nodiscard]] std::vector<std::string> warnings(machine const& here) const;
};

/// Where the configs are: `PERFLANE_CONFIGS`, else the list of `PERFLANE_PROJECT`'s targets, else
/// the shipped folder. Wherever a folder of configs is asked for, such a list will do.
[[nodiscard]] fs::path default_configs_folder();

/// The folder of the lanes' reference figures.
[[nodiscard]] fs::path shipped_references();

/// Reads the folder's own lanes.json, else the shipped one.
[[nodiscard]] lane_table load_lanes(fs::path const& configs_folder);

/// The config folders of a project's list of targets, each once; for a folder, just that folder.
[[nodiscard]] std::vector<fs::path> config_folders(fs::path const& source);

/// Every `.json` file at any depth, but for lanes.json and the `models` folder at the top. None if
/// there is no such folder.
[[nodiscard]] std::vector<fs::path> config_files_in(fs::path const& folder);

/// The ids that name a config's work: a cohort without its recipe, hardware and software.
[[nodiscard]] cohort work_of(config const& file);

/// Whether a file is meant as a config, even if it is damaged.
[[nodiscard]] bool looks_like_config(fs::path const& file);

/// Configs that no worker has seen yet.
struct unchecked_configs {
  std::vector<config> configs;
  std::vector<config_problem> problems;
};

/// Reads the files that load_suite takes, without starting a worker.
[[nodiscard]] unchecked_configs read_configs(fs::path const& configs_folder);

/// Reads and describes a folder's configs, and throws input_error if it has none. With `id_pattern`
/// only those whose id matches are described, but a file that cannot be read is still a problem.
[[nodiscard]] suite load_suite(fs::path const& configs_folder, worker_catalog const& workers,
                               lane_table const& lanes, std::string const& id_pattern = {});

/// Has the workers check and describe configs that are already read.
[[nodiscard]] suite make_suite(std::span<config const> configs, worker_catalog const& workers,
                               lane_table const& lanes);

/// Makes a test of whether `pattern` is in an id or any label. Throws input_error for a bad one.
[[nodiscard]] std::function<bool(std::string const&, std::vector<std::string> const&)>
pattern_filter(std::string const& pattern);

/// The benchmarks whose id or any label matches `pattern`. Throws input_error if none does.
[[nodiscard]] std::vector<benchmark> matching(std::vector<benchmark> benchmarks,
                                              std::string const& pattern);

}  // namespace perflane
