#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "machine/lanes.hpp"
#include "runner/workers.hpp"

namespace perflane {

/// A config that its worker has accepted.
struct benchmark {
  perflane::config config;
  workload_description workload;
  std::vector<std::string> labels;  ///< Its lanes, topology, tier and family.
  /// The absolute path at which a command's relative ones start, if not in its config's folder.
  std::optional<fs::path> home{};
};

struct config_problem {
  fs::path file;
  std::string message;
  bool worker_failed = false;  ///< The fault may then be the machine's, and not the file's.
};

/// A file with any problem gives no benchmark, and leaves the other files alone.
struct suite {
  std::vector<benchmark> benchmarks;
  std::vector<config_problem> problems;
};

/// `PERFLANE_CONFIGS`; else the list of `PERFLANE_PROJECT`'s targets, which the next two functions
/// take for all their folders; else the shipped folder.
[[nodiscard]] fs::path default_configs_folder();

/// The folder of the lanes' reference figures.
[[nodiscard]] fs::path shipped_references();

/// The folder's own lanes.json, else the shipped one.
[[nodiscard]] lane_table load_lanes(fs::path const& configs_folder);

/// A project's list of targets stands for all their folders, each once, and a folder for itself.
[[nodiscard]] std::vector<fs::path> config_folders(fs::path const& source);

/// Every `.json` file at any depth, but for lanes.json and the `models` folder at the top. None if
/// there is no such folder.
[[nodiscard]] std::vector<fs::path> config_files_in(fs::path const& folder);

/// Configs that no worker has seen yet.
struct unchecked_configs {
  std::vector<config> configs;
  std::vector<config_problem> problems;
};

/// The files that load_suite takes.
[[nodiscard]] unchecked_configs read_configs(fs::path const& configs_folder);

/// Throws input_error for a folder without configs. With `id_pattern`, only the configs whose id
/// matches go to their workers; a file that cannot be read is still a problem.
[[nodiscard]] suite load_suite(fs::path const& configs_folder, worker_catalog const& workers,
                               lane_table const& lanes, std::string const& id_pattern = {});

/// Has the workers check and describe configs that are already read.
[[nodiscard]] suite make_suite(std::span<config const> configs, worker_catalog const& workers,
                               lane_table const& lanes);

/// Whether a regular expression is found in an id or any label. Throws input_error for a bad one.
[[nodiscard]] std::function<bool(std::string const&, std::vector<std::string> const&)>
pattern_filter(std::string const& pattern);

/// Those whose id or any label matches a regular expression. Throws input_error for none.
[[nodiscard]] std::vector<benchmark> matching(std::vector<benchmark> benchmarks,
                                              std::string const& pattern);

}  // namespace perflane
