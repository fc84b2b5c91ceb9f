#pragma once

// Which stored records count (docs/gate.md#shared-history).

#include <bitset>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gate/baseline.hpp"
#include "record/summary.hpp"

namespace perflane {

/// What a store holds that can sway the verdict on one result.
struct history {
  /// Its baseline's records, oldest first, with any that conflict with its recipe or mute it.
  std::vector<record> records;
  std::string damage;  ///< Why those may not be the whole truth, and the remedy; else empty.
  std::optional<baseline_action> mute;
  bool was_withdrawn = false;  ///< Its cohort has had a baseline that someone took back.
  /// How many of the last few scheduled runs passed only when they were measured again.
  std::size_t slow_runs = 0;
  // For the result's own record, if that is trusted.
  std::int64_t next_sequence = 0;
  std::string batch;
};

/// Replays the trusted records of one work, to find the baseline in force for each cohort. It reads
/// only summaries, so a history of any length costs a few dozen files.
class history_replay {
 public:
  using placed_file = std::pair<std::size_t, std::string>;  ///< Its place in the order; its file.

  /// A cohort's baseline. Its older records may be of the cohorts before an update.
  struct lineage {
    record_summary newest;
    record_summary founder;  ///< The latest that was seeded or accepted; blank if none was.
    std::size_t newest_place = 0;
    baseline_runs<placed_file> runs;
    std::set<std::string> machines;  ///< The ids and host names of all that have added to it.
    std::string batch;
    std::size_t missing_anchors = 0;
    bool has_values = false;
    std::bitset<baseline_window> had_slow_attempt;  ///< For each of the last scheduled runs.

    template <typename Codec, typename Self>
    static void each_field(Codec& codec, Self& self) {
      codec.pass(self.newest, self.founder, self.newest_place, self.runs, self.machines, self.batch,
                 self.missing_anchors, self.has_values, self.had_slow_attempt);
    }
  };

  /// Takes the records in the order of their rank. One that `is_judged` must not be its own
  /// baseline, but still makes its batch whole.
  void add(record_summary const& past, bool is_judged = false);

  [[nodiscard]] std::map<cohort, lineage> const& lineages() const noexcept { return lineages_; }
  /// The subject's own baseline, else the one from before an update, else null.
  [[nodiscard]] lineage const* lineage_for(record_summary const& subject) const;
  /// The files of history::records for the subject.
  [[nodiscard]] std::vector<std::string> files_for(record_summary const& subject) const;
  /// The latest mute of the lane, unless it has ended by `time`.
  [[nodiscard]] std::optional<baseline_action> mute_on(std::string const& lane, instant time) const;
  [[nodiscard]] bool has_withdrawn(cohort const& ids) const { return bereft_.contains(ids); }
  /// A sequence above the rank of every record so far.
  [[nodiscard]] std::int64_t next_sequence() const;

  /// Lists all its state, which remotes keep as a checkpoint. After a change here, or to the rules
  /// of the replay, raise `index_layout`.
  template <typename Codec, typename Self>
  static void each_field(Codec& codec, Self& self) {
    codec.pass(self.count_, self.highest_rank_, self.lineages_, self.newest_by_recipe_,
               self.withdrawn_, self.retired_, self.bereft_, self.mutes_);
  }

 private:
  void act(baseline_action const& action, placed_file const& file);
  /// The lineage that an eligible record joins; null if the record does not count.
  lineage* admit(record_summary const& past);

  std::size_t count_ = 0;
  std::int64_t highest_rank_ = 0;
  std::map<cohort, lineage> lineages_;
  std::map<std::string, placed_file> newest_by_recipe_;
  std::set<std::string> withdrawn_;  // batches, and the timestamps of single records
  std::set<std::string> retired_;    // batches
  std::set<cohort> bereft_;          // those that have lost a record to a withdrawal
  std::vector<std::pair<baseline_action, placed_file>> mutes_;
};

}  // namespace perflane
