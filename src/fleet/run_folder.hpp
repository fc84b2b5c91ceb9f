#pragma once

// The folder through which a run's command and its nodes talk. It lies on a shared file system, so
// each file has one writer and appears whole, and nothing in it is locked or a database.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "fleet/node_state.hpp"
#include "record/provenance.hpp"
#include "runner/outcome.hpp"

namespace perflane::fleet {

/// All that a node needs to know, since a site may keep the environment from its jobs.
struct plan {
  std::string name;  ///< Of the run's folder, and of its jobs.
  std::string lane;
  perflane::tier tier = tier::pr;
  std::string pattern;
  int runs = 2;  ///< Of each benchmark on each node.
  fs::path configs;
  fs::path project;  ///< Empty for none.
  std::vector<std::string> nodes;
  fs::path store;                               ///< For the gather alone. Empty for the default.
  std::optional<provenance> origin;             ///< Without it, each node finds its own.
  std::map<std::string, std::string> settings;  ///< Variables, by name.
};

/// Those of perflane's variables that are set here and that a node needs. Others can read a plan,
/// so none holds a secret.
[[nodiscard]] std::map<std::string, std::string> settings_for_nodes();

/// "perflane-20260820T120000-5f3a9c1e".
[[nodiscard]] std::string new_run_name();

struct last_word {
  ending end;
  std::optional<std::size_t> outcomes;  ///< How many the node says that it handed over.
};

class node_folder {
 public:
  explicit node_folder(fs::path path) : path_{std::move(path)} {}

  [[nodiscard]] fs::path log() const { return path_ / "log.txt"; }

  // What the node writes.
  void add(outcome const& made, int number) const;
  void set_answer(ending const& answer, int outcomes) const;

  // What the command writes.
  void create() const { fs::create_directories(path_); }
  void set_job(std::string const& id) const;
  void set_absence(ending const& absence) const;

  /// Empty if it has none.
  [[nodiscard]] std::string job() const;
  /// False too while the folder cannot be listed, which may pass.
  [[nodiscard]] bool has_answered() const;
  /// Its answer, however late that came; else its absence.
  [[nodiscard]] std::optional<last_word> end() const;
  /// In the order of measuring.
  [[nodiscard]] std::vector<fs::path> outcome_files() const;

 private:
  [[nodiscard]] std::vector<fs::path> files() const;

  fs::path path_;
};

/// Throws input_error, as do the readers above, for a file or folder that is damaged.
[[nodiscard]] outcome read_outcome(fs::path const& file);

class run_folder {
 public:
  /// Makes a new one inside `parent`.
  run_folder(fs::path const& parent, fleet::plan wanted);
  /// Throws input_error if it is no run's folder.
  explicit run_folder(fs::path const& path);

  [[nodiscard]] fs::path const& path() const noexcept { return path_; }
  [[nodiscard]] fleet::plan const& plan() const noexcept { return plan_; }
  [[nodiscard]] node_folder node(std::string const& name) const;
  /// A batch script that runs its arguments, so that no path is ever quoted for a shell.
  [[nodiscard]] fs::path script() const { return path_ / "job.sh"; }
  /// Copies of the records that the nodes judge their results by.
  [[nodiscard]] fs::path history() const { return path_ / "history"; }

 private:
  fs::path path_;
  fleet::plan plan_;
};

}  // namespace perflane::fleet
