#pragma once

// Nothing that is due goes unjudged (docs/gate.md). A verdict speaks only for a benchmark that ran,
// so every kind of run ends by settling its plan against its outcomes.

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runner/outcome.hpp"
#include "runner/selection.hpp"
#include "store/store.hpp"

namespace perflane {

/// A benchmark that has a baseline on this machine, and so is due here.
struct due_benchmark {
  record_summary baseline;  ///< Its newest record.
  bool is_from_this_host = false;
  bool is_from_this_lane = false;
  bool is_muted = false;
};

/// One way in which a change weakens the gate, and the benchmarks that it touches.
struct relaxed_limit {
  std::string change;
  std::vector<std::string> benchmarks;
};

/// What is due in a run.
struct plan {
  provenance origin;
  std::string guarded_lane = required_lane();
  tier highest_tier = chosen_tier();
  std::vector<due_benchmark> due;
  std::set<std::string> gaps;  ///< The store's. Each may hide a benchmark that is due.
  std::optional<waiver_note> label;

  /// Whether a run with nothing measured fails even where each skip is one that users expect.
  bool must_measure = true;
  /// Whether a run with nothing compared fails; by default in a pull request or on scheduled main.
  bool must_compare = false;
  bool must_pair = false;  ///< As must_compare, for `ab`, which has no baselines and no way out.
  /// Whether the run was to cover the whole lane, so that a benchmark with no outcome has gone.
  bool covers_lane = false;
  /// Every config, chosen or not, where a run may cover only part of the lane. A benchmark that has
  /// none of them has gone.
  std::optional<std::vector<config>> configs;
  /// The configs that the base runs on this lane, where a pull request's base is known. Its configs
  /// then say what has been loosened, which the baselines otherwise have to.
  std::optional<std::set<std::string>> in_base;
  std::vector<relaxed_limit> relaxed;  ///< Against the base's configs. These need the label.
  /// In a fleet, the benchmarks that enough nodes ran to be compared with each other.
  std::optional<std::set<std::string>> compared_among_nodes;
};

/// What `PERFLANE_REQUIRE_BASELINE` says, if it is set. Throws input_error if it is no switch.
[[nodiscard]] std::optional<bool> baseline_requirement();

/// A plan that knows nothing of history.
[[nodiscard]] plan make_plan(provenance origin, std::optional<waiver_note> label);
/// The benchmarks that are due on a machine.
[[nodiscard]] std::vector<due_benchmark> due_on(machine const& here, std::string const& lane,
                                                store const& records);

/// Whether a machine that has no GPU had one when it made this baseline, and is meant to have one.
[[nodiscard]] bool has_lost_its_gpu(due_benchmark const& due, std::string const& guarded_lane);

/// Whether a program that called us settles the run, once it has retried and paired.
[[nodiscard]] bool caller_settles();

/// The errors of a run that no verdict holds. Each names its remedy.
struct settlement {
  std::vector<std::string> unmeasured;  ///< Something was due, and did not run.
  std::vector<std::string> uncompared;  ///< It ran, and met no baseline, base or other nodes.
  std::vector<std::string> warnings;    ///< These fail nothing.
  bool compared_anything = false;

  [[nodiscard]] std::vector<std::string> errors() const;
};

[[nodiscard]] settlement settle(plan const& wanted, std::span<outcome const> outcomes);

}  // namespace perflane
