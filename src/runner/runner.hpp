#pragma once

#include <functional>
#include <span>
#include <vector>

#include "formats/results.hpp"
#include "machine/machine_lock.hpp"
#include "runner/draft.hpp"
#include "runner/measure.hpp"
#include "runner/plan.hpp"
#include "runner/process_groups.hpp"
#include "runner/suite.hpp"
#include "store/store.hpp"

namespace perflane {

/// What has been made of a benchmark's results. It has no draft if it could not run.
struct drafted_benchmark {
  benchmark const* item;
  std::vector<draft> drafts;
};

/// Revises what history made of a group's results, and may add others. It is called under the
/// machine's lock.
using reviewer = std::function<void(std::span<drafted_benchmark>)>;

/// For each benchmark of a group (process_groups.hpp): one outcome, or one for each result that a
/// command's program writes.
using group_outcomes = std::vector<std::vector<outcome>>;

/// Takes a benchmark from its config to a stored verdict, for CTest and the command alike. It never
/// creates a CUDA context, so no workload can bring it down.
class runner {
 public:
  /// `notify` is told of waits, of further attempts and of stray files in the store.
  /// `memo_folder` is as for detect_machine().
  runner(lane_table lanes, worker_catalog const& workers, fs::path const& store_folder,
         notifier notify, provenance origin = detect_provenance(),
         fs::path const& memo_folder = {});

  [[nodiscard]] machine const& here() const noexcept { return here_; }
  [[nodiscard]] lane_table const& lanes() const noexcept { return lanes_; }
  [[nodiscard]] store const& records() const noexcept { return store_; }
  [[nodiscard]] provenance const& origin() const noexcept { return origin_; }

  /// What is due on this machine.
  [[nodiscard]] plan planned() const;

  /// Gives run() a second opinion. With `has_base`, that compares a change with its base.
  void review_with(reviewer review, bool has_base);

  /// Makes run() sample as it does for a baseline, for figures that must stand on their own.
  void sample_fully() noexcept { samples_fully_ = true; }

  /// As judge(), with the reviewer. On scheduled main it then calibrates what is new to a lane that
  /// has baselines.
  [[nodiscard]] group_outcomes run(std::span<benchmark const> group);

  /// Measures and judges a group's benchmarks, and measures again those whose results look slow.
  /// With `only_for_verdict`, samples that repeat the baseline are enough.
  [[nodiscard]] group_outcomes judge(std::span<benchmark const> group, reviewer const& review = {},
                                     bool only_for_verdict = false);

  // The steps of judge(), for paired runs and soaks. All but the first need the lock to be held.
  [[nodiscard]] machine_lock lock() const { return lock_machine(notify_); }
  /// The reason to skip a benchmark at this moment, if any.
  [[nodiscard]] std::optional<skip> why_not_now(benchmark const& item);
  /// The reason to skip a benchmark for want of free memory, if any.
  [[nodiscard]] std::optional<skip> why_no_room(benchmark const& item);
  [[nodiscard]] std::vector<run_result> measure_once(benchmark const& item,
                                                     attempt_kind kind = attempt_kind::first) const;

  [[nodiscard]] std::vector<std::vector<run_result>> measure_together(
      std::span<benchmark const> group, attempt_kind kind = attempt_kind::first) const;

  /// Lets the GPU cool (runner/settling.hpp), unless it is as cool as the last rest left it.
  void rest(heat_rules const& rules) const;

 private:
  struct history_trial;

  /// As measure_together(), but again while a long benchmark's clock is still settling.
  [[nodiscard]] std::vector<std::vector<run_result>> measure_settled(
      std::span<benchmark const> group, attempt_kind kind) const;
  /// Rests if a short benchmark looked slow at a lower clock than its baseline's.
  void rest_if_warm(history_trial const& trial) const;

  /// The reason to skip a benchmark that could run without the GPU that this host has lost.
  [[nodiscard]] std::optional<skip> skip_for_lost_gpu(benchmark const& item);
  [[nodiscard]] benchmark with_usual_ranges(benchmark item) const;
  [[nodiscard]] history_trial start_trial(benchmark const& item,
                                          std::vector<run_result> first) const;
  /// Gives each result that has no verdict one more attempt, and notes those that want another.
  void add_attempt(history_trial& trial, std::span<measurement const> latest) const;
  [[nodiscard]] std::vector<std::vector<draft>> judge_by_history(
      std::span<benchmark const> group) const;

  lane_table lanes_;
  notifier notify_;
  store store_;
  tier highest_tier_;
  provenance origin_;
  /// By config and program.
  mutable std::map<std::pair<fs::path, fs::path>, std::optional<provenance>> code_origins_;
  std::optional<waiver_note> label_;
  nvml nvml_;
  machine here_;
  /// The configs whose baselines this host made on a GPU that it no longer has.
  std::optional<std::set<std::string>> missing_their_gpu_;
  mutable std::optional<double> rested_at_c_;
  reviewer review_;
  bool has_base_ = false;
  bool samples_fully_ = false;
};

}  // namespace perflane
