#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "machine/memory_budget.hpp"
#include "record/measurement.hpp"
#include "runner/project.hpp"

namespace perflane {

/// Where a build or an installed tree keeps its workers and its configs.
inline constexpr char const* worker_folder = "libexec/perflane";
inline constexpr char const* shipped_configs_folder = "share/perflane/configs";

/// What a worker says of one config. <perflane/workload.hpp> explains the fields.
struct workload_description {
  fs::path worker;
  std::string family;
  /// Of a workload that this build left out, only `family` and `skip_reason` are known.
  bool is_built = true;
  std::string skip_reason;
  std::vector<std::string> params;
  int gpus = 1;
  std::vector<std::string> features;
  memory_need memory;
  std::vector<metric_spec> metrics;
  std::map<std::string, std::string> libraries;
  std::string engine;
  std::string weights;
  std::map<std::string, std::string> storage;
  std::map<std::string, std::string> inputs;
  bool uses_gpu_link = false;
  bool only_moves_data = false;
  /// Set when `worker` is a plain Google Benchmark program: the folder that it starts in.
  std::optional<fs::path> plain_case_folder;
};

/// A description, or else the message for the user.
struct worker_answer {
  std::optional<workload_description> description;
  std::string problem;
  bool worker_failed = false;  ///< No worker offered the workload, and one did not answer.
};

/// What the runner sends a worker about a config.
[[nodiscard]] json worker_request(config const& benchmark);

/// The worker programs: the targets of `PERFLANE_PROJECT`, those in the folders that
/// `PERFLANE_WORKERS` lists, then our own.
class worker_catalog {
 public:
  worker_catalog();
  /// Of another build, ours or a project's, whose own workers come first.
  explicit worker_catalog(fs::path const& root);

  [[nodiscard]] std::optional<fs::path> probe() const;

  /// Asks this family's worker first, which saves starting the others.
  void prefer(std::string const& family);

  /// One answer for each config. Starts each worker at most once, and needs no GPU.
  [[nodiscard]] std::vector<worker_answer> describe(std::span<config const> configs) const;

 private:
  void add_folders(std::vector<std::string> const& folders);

  project project_;
  std::vector<fs::path> files_;
};

}  // namespace perflane
