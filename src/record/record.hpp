#pragma once

#include <span>

#include "record/identity.hpp"
#include "record/limits.hpp"
#include "record/measurement.hpp"
#include "record/profile.hpp"
#include "record/provenance.hpp"
#include "record/soak.hpp"
#include "record/verdict.hpp"
#include "support/clock.hpp"

namespace perflane {

/// What a record keeps of each process behind it.
struct attempt {
  std::optional<double> wall_s;
  std::optional<run_failure> failure;
  ordered_map<std::optional<double>> values;
  std::string log;  ///< Kept only where something went wrong.
  // A lone attempt has neither of these, since they are the record's own.
  ordered_map<std::vector<double>> samples;
  std::optional<telemetry_summary> telemetry;  ///< Without its time series.
};

/// Who made a run part of a baseline, and why.
struct promotion {
  std::string reason;
  std::string operator_name;
  std::size_t batch_index = 0;  ///< Counted from 1.
  std::size_t batch_size = 0;
  std::string source_status;  ///< The run's own status and time, which the copy has replaced.
  std::string source_timestamp;
};

/// How the pairs of BASE and HEAD went. The record's measurement is HEAD's.
struct paired_summary {
  std::size_t pairs = 0;
  std::vector<std::string> order;  ///< "base first" or "head first", for each pair.
  ordered_map<std::vector<std::optional<double>>> base_values;
  bool base_failed = false;
  json base_software_profile;
  std::string base_commit;  ///< Empty if BASE was given as a folder or a program.
};

/// Where in a fleet a record was measured.
struct fleet_node {
  std::string run;
  std::string node;
};

/// The label or the mute that let a run through in spite of its verdict.
struct waiver_note {
  std::string label;  ///< Empty for a mute.
  std::string added_by;
  std::string source_timestamp;  ///< Of the verdict that was waived.
  std::string muted_until;       ///< A timestamp; empty for a label.

  /// Such as "the label `perf-accepted`, added by `NAME`".
  [[nodiscard]] std::string in_words() const;
};

enum class action_kind { none, withdraw, retire, mute };
inline constexpr enum_names<action_kind, 4> action_kind_names{
    {"none", "withdraw", "retire", "mute"}};

/// What a person decided about a benchmark's history. It is a record so that it reaches the team.
struct baseline_action {
  action_kind kind = action_kind::none;
  std::string target;  ///< What is withdrawn: a batch, or the timestamp of one record.
  std::string lane;    ///< Where it is retired or muted; empty for every lane.
  std::string until;   ///< The timestamp at which a mute ends.
  std::string reason;
  std::string operator_name;

  [[nodiscard]] bool covers(std::string const& other) const {
    return lane.empty() || lane == other;
  }
};

/// One judged run (docs/records.md), ours or FastVideo's. record_json.hpp reads and writes it.
struct record {
  perflane::identity identity;
  provenance origin;
  instant time;  ///< The oldest possible when the file's timestamp is missing or bad.
  measurement measured;
  policy limits;
  perflane::verdict verdict;
  std::vector<attempt> attempts;

  bool success = true;
  bool eligible = false;  ///< May be part of a baseline.
  /// Set where the file's status is none of ours, and empty where it has none. `verdict.status` is
  /// then INFRA_ERROR, or for a file with no status follows `success`.
  std::optional<std::string> foreign_status;
  bool is_fastvideo = false;  ///< FastVideo wrote it, so it has no checks, samples or comparisons.

  std::optional<promotion> seeded;
  std::optional<promotion> accepted;
  std::optional<paired_summary> paired;
  std::optional<perflane::profile> profile;  ///< Of the first record of a seeded or accepted batch.
  std::optional<perflane::explanation> explanation;  ///< Of a regression.
  std::vector<slow_commit> slow_commits;             ///< Of a bisected regression, oldest first.
  std::optional<soak_summary> soak;
  std::optional<fleet_node> fleet;
  std::optional<waiver_note> waiver;
  bool was_labelled = false;  ///< It was measured for a commit that `perf-accepted` covers.
  baseline_action action;

  /// Its place in its work's history: above that of every record that its writer had seen. It is 0
  /// in a record that sways no verdict, and in one that its time has to place.
  std::int64_t sequence = 0;
  /// The seeded or accepted batch that it is part of, or was judged against.
  std::string batch;
  /// In a seed that follows an update, the batch that it was judged against.
  std::string batch_before;

  /// The document that the record was read from, if any. It is only for the writer, which keeps
  /// all of it that the members above have not changed, unknown fields included.
  shared_json source;

  /// Whether someone seeded or accepted it.
  [[nodiscard]] bool is_anchor() const { return seeded || accepted; }
  /// Whether it is the first record of an accepted shift, so that older ones stop counting.
  [[nodiscard]] bool restarts_baseline() const { return accepted && accepted->batch_index == 1; }

  /// `batch`, or for an anchor of ours that has none, the time of its batch's first record.
  [[nodiscard]] std::string batch_id() const;
  /// Whether it is eligible, an action, or at least a success of scheduled main. No other record
  /// sways a verdict.
  [[nodiscard]] bool is_trusted() const {
    return eligible || action.kind != action_kind::none || (success && origin.is_scheduled_main());
  }

  /// When it was measured. `time` is another in a record that was seeded or accepted.
  [[nodiscard]] instant time_of_run() const;
  /// The status as the record spells it, such as "PASS".
  [[nodiscard]] std::string status_name() const;
  /// The time as the record spells it; empty if it has none.
  [[nodiscard]] std::string timestamp() const;
  /// Whether the verdict gated a metric: by the config's word, and else by the workload's.
  [[nodiscard]] bool is_gated(metric const& spec) const;
  /// Whether both hold one run. A time alone cannot tell, as some formats keep only seconds.
  [[nodiscard]] bool is_same_run(record const& other) const;
};

/// A run that is ready to be judged, whether it was just measured or was read from a file.
struct run_result {
  perflane::identity identity;
  provenance origin;
  instant time;
  measurement measured;
  policy limits;
  std::optional<record> stored;  ///< The file's own record, where it holds a verdict already.
  bool is_undated = false;       ///< The file gives no time, and `time` is when it was read.
  bool may_be_rounded = false;   ///< It is from a table, which a spreadsheet may have saved again.
  bool has_unpicked = false;     ///< Its process gave other results too, which were left out.
  // Each is false where the file says too little, and its reader made that part of the identity up.
  bool states_work = true;      ///< The recipe and its fingerprint.
  bool states_hardware = true;  ///< The hardware profile and its id.
  bool states_software = true;  ///< The software profile's id. The profile is the file's own.
  bool needs_lane = false;      ///< The file names its GPU, but its tool knows no lanes or peaks.
};

/// The record of a run and its verdict, with secrets masked in all that a program worded.
/// `attempts` are the processes behind the run's measurement, where that is not the only one.
[[nodiscard]] record compose_record(run_result const& run, verdict judged,
                                    std::span<measurement const> attempts = {});

/// The run that a record holds, without its verdict, so that it can be judged again.
[[nodiscard]] run_result result_of(record const& past);

/// Fills in the kind of benchmark and the traits of the metrics, where no workload declared them.
void infer_traits(record& undeclared);

}  // namespace perflane
