#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runner/program.hpp"
#include "runner/project.hpp"

namespace perflane {

/// Where a build or an installed tree keeps its workers and its configs.
inline constexpr char const* worker_folder = "libexec/perflane";
inline constexpr char const* shipped_configs_folder = "share/perflane/configs";

/// Finds each config's program: among the targets of `PERFLANE_PROJECT`, then the workers in the
/// folders that `PERFLANE_WORKERS` lists, then our own workers.
class worker_catalog {
 public:
  worker_catalog();
  /// The catalog of another build, ours or a project's, whose own workers come first. `place` gives
  /// that build's copy of a folder that `PERFLANE_WORKERS` lists.
  explicit worker_catalog(fs::path const& root,
                          std::function<fs::path(fs::path const&)> const& place = {});

  /// The program that asks CUDA about the GPUs, if it was built.
  [[nodiscard]] std::optional<fs::path> probe() const;

  /// Asks this family's worker first, which saves starting the others.
  void prefer(std::string const& family);

  /// Gives one answer for each config. Starts each worker at most once, and needs no GPU.
  [[nodiscard]] std::vector<config_answer> describe(std::span<config const> configs) const;

 private:
  void add_folders(std::vector<std::string> const& folders);

  project project_;
  std::vector<fs::path> files_;
};

}  // namespace perflane
