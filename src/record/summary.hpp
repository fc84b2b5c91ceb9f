#pragma once

#include <limits>

#include "record/record.hpp"
#include "support/text.hpp"

namespace perflane {

/// A metric that has a value, with the limit that matters most.
struct metric_summary {
  /// Its name, unit, direction and kind. `gated` is the verdict's word, not the workload's.
  metric spec;
  double value = 0.0;
  std::optional<double> baseline;
  std::optional<double> limit;  ///< The limit that the value broke, else the nearest one.
  bool passed = true;
  std::optional<double> share_of_peak;
};

/// The little of a record that lists and trends need. The store keeps these in its index, so a
/// view of a long history opens only the few files that it shows in full.
struct record_summary {
  std::string file;  ///< Relative to the store; empty for a record that is not from one.
  std::string benchmark_id;
  instant time;
  perflane::cohort cohort;
  std::string machine_id;
  perflane::status status = status::infra_error;
  std::string status_name;  ///< As the record spells it, also where the status is none of ours.
  benchmark_kind kind = benchmark_kind::workload;
  bool eligible = false;
  bool is_anchor = false;
  bool restarts_baseline = false;
  bool is_soak = false;
  bool is_paired = false;  ///< Its metrics' baselines and limits are those of a pair's BASE.
  bool is_seed = false;
  bool follows_update = false;
  bool was_labelled = false;
  bool had_slow_attempt = false;  ///< It passed, but only when it was measured again.
  std::int64_t sequence = 0;
  std::string batch;  ///< See record::batch_id().
  std::string batch_before;
  std::size_t batch_size = 0;  ///< Of an anchor.
  baseline_action action;

  // As in the record, and empty where it has none.
  std::string config_id;
  std::string tier;
  std::string host_name;
  std::string build_type;
  std::string lane;
  std::string family;
  std::string engine;
  std::string gpu_type;
  std::string run_source;
  std::string commit;
  bool commit_is_dirty = false;
  std::string commit_subject;
  std::string repository_url;
  std::string branch;
  std::string pr_number;

  std::vector<metric_summary> metrics;

  /// The hardware id, or in a record that has none the GPU's name.
  [[nodiscard]] std::string const& hardware() const {
    return cohort.hardware_profile_id.empty() ? gpu_type : cohort.hardware_profile_id;
  }
  /// Orders a work's history. A withdrawal comes first, so that its target is never counted.
  [[nodiscard]] std::int64_t rank() const {
    if (action.kind == action_kind::withdraw) {
      return std::numeric_limits<std::int64_t>::min();
    }
    return sequence == 0 ? std::max(time, instant{}).time_since_epoch().count() : sequence;
  }
  [[nodiscard]] bool is_pull_request() const { return names_pull_request(run_source, pr_number); }
};

[[nodiscard]] record_summary summarize(record const& whole);

/// A benchmark on one kind of hardware, in the order in which reports list those.
struct benchmark_on_hardware {
  explicit benchmark_on_hardware(record_summary const& run)
      : id{run.benchmark_id}, hardware{run.hardware()} {}

  [[nodiscard]] bool operator<(benchmark_on_hardware const& other) const {
    return id == other.id ? hardware < other.hardware : natural_order{}(id, other.id);
  }

  std::string id;
  std::string hardware;
};

}  // namespace perflane
