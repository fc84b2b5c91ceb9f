#pragma once

// The folder through which a run's command and its nodes talk. It lies on a shared file system, so
// each file has one writer and appears whole, and nothing in it is locked or a database.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "runner/outcome.hpp"

namespace perflane::fleet {

enum class node_state {
  // The node answered.
  ok,
  not_compared,
  too_spread,
  behind,
  degraded,
  failed,
  // The node did not answer, though it may have left some results.
  wrong_lane,
  down,
  drained,
  refused,
  queued,
  timed_out,
  died,
  cancelled,
  unfinished,
};
inline constexpr enum_names<node_state, 15> node_state_names{
    {"ok", "not_compared", "too_spread", "behind", "degraded", "failed", "wrong_lane", "down",
     "drained", "refused", "queued", "timed_out", "died", "cancelled", "unfinished"}};

[[nodiscard]] constexpr exit_status exit_status_of(node_state state) {
  if (state == node_state::ok || state == node_state::not_compared) {
    return exit_status::passed;
  }
  return state == node_state::failed || state == node_state::wrong_lane
             ? exit_status::gate_failed
             : exit_status::machine_unfit;
}

/// How a node's part ended. `ok` says only that it measured all that was asked of it.
struct ending {
  node_state state = node_state::unfinished;
  std::string reason;
  std::optional<std::size_t> outcomes{};  ///< In an answer: how many the node handed over.
};

/// All that a node needs to know, since a site may keep the environment from its jobs.
struct plan {
  std::string name;  ///< Names the run's folder and its jobs.
  std::string lane;
  perflane::tier tier = tier::pr;
  std::string pattern;
  int runs = 2;  ///< How often each node runs each benchmark.
  fs::path configs;
  fs::path project;  ///< Empty for none.
  std::vector<std::string> nodes;
  fs::path store;                               ///< No node opens it. Empty for the default.
  std::optional<provenance> origin;             ///< Without it, each node finds its own.
  std::map<std::string, std::string> settings;  ///< Variables, by name.
};

/// Those of perflane's variables that are set here and that a node needs. Others can read a plan,
/// so none holds a secret.
[[nodiscard]] std::map<std::string, std::string> settings_for_nodes();

/// "perflane-20260820T120000-5f3a9c1e".
[[nodiscard]] std::string new_run_name();

/// One node's part of a run's folder.
class node_folder {
 public:
  explicit node_folder(fs::path path) : path_{std::move(path)} {}

  [[nodiscard]] fs::path log() const { return path_ / "log.txt"; }

  // What the node writes.
  void add(outcome const& made, std::size_t number) const;
  void set_answer(ending const& answer) const;

  // What the command writes.
  void create() const { fs::create_directories(path_); }
  void set_job(std::string const& id) const;
  void set_absence(ending const& absence) const;

  /// The id of the node's job; empty if it has none.
  [[nodiscard]] std::string job() const;
  /// Whether the answer is there. False too while the folder cannot be listed, which may pass.
  [[nodiscard]] bool has_answered() const;
  /// The node's answer, however late that came; else its absence.
  [[nodiscard]] std::optional<ending> end() const;
  /// The files of the node's outcomes, in the order of measuring.
  [[nodiscard]] std::vector<fs::path> outcome_files() const;

 private:
  [[nodiscard]] std::vector<fs::path> files() const;

  fs::path path_;
};

/// Reads an outcome's file. Like node_folder's readers, it throws input_error for damage.
[[nodiscard]] outcome read_outcome(fs::path const& file);

class run_folder {
 public:
  /// Makes a new run's folder inside `parent`.
  run_folder(fs::path const& parent, fleet::plan wanted);
  /// Opens a run's folder, or throws input_error.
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
