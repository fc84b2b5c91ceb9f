#pragma once

// Each platform's figures for each piece of work that it has done.

#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "machine/lanes.hpp"
#include "store/store.hpp"
#include "support/json_mapper.hpp"

namespace perflane {

/// One metric of speed, and the rates that follow from it.
struct metric_rates {
  double value = 0.0;  ///< As measured, in `unit`: a rate, or a time in "s".
  std::string unit;
  std::string work_unit;  ///< What the next four count, such as "TFLOP"; "runs" for a time.
  double rate = 0.0;      ///< Work in a second.
  double per_hour = 0.0;
  std::optional<double> per_watt_hour;
  std::optional<double> per_gb;  ///< `rate` over the peak memory.
  std::optional<double> share_of_peak;
  std::optional<double> share_of_peak_bandwidth;
};

/// What one record says of the machine that made it.
struct work_figures {
  std::string benchmark_id;
  perflane::cohort cohort;  ///< Its software id is not written to JSON.
  std::string engine;
  std::string weights;
  std::string device;
  std::string timestamp;
  std::string commit;
  sensor_reading power_w;
  sensor_reading memory_gb;
  std::vector<std::string> notes;  ///< Cautions about the record.
  ordered_map<metric_rates> metrics;
  std::optional<std::string> driver;  ///< Only reference figures have one.
};

struct platform {
  std::string name;  ///< A lane or a hardware id.
  bool is_lane = false;
  std::set<std::string> devices;   ///< Its GPUs, else its CPUs, else its drives.
  std::vector<std::string> notes;  ///< Sentences to show with any comparison of the platform.
  /// Two platforms did equal work exactly where they have the same key: see work_key().
  ordered_map<work_figures> work;
  std::optional<double> hourly_price;
};

/// Maps all of a piece of work's figures but its metrics and its driver.
void map_work_facts(json_mapper& io, work_figures& work);
void map_fields(json_mapper& io, metric_rates& rates);
void map_fields(json_mapper& io, work_figures& work);
void map_fields(json_mapper& io, platform& shown);

[[nodiscard]] work_figures figures_of(record const& run);

/// Whether a run has a place among its platform's `work`.
[[nodiscard]] bool shows_speed(record_summary const& run);

/// An id such as "work-1f0c..." for a run's recipe, workload, variant, version and engine.
[[nodiscard]] std::string work_key(record_summary const& run);

/// Keeps the newest sound summary of each piece of work on each hardware, and opens only those. A
/// run that has the speed of the one before it, but fewer metrics, does not replace it.
class platform_results {
 public:
  /// A filter sees each summary with its `lane` filled in.
  using filter = std::function<bool(record_summary const&)>;
  /// The key is a lane, a hardware id and a piece of work.
  using newest_runs = std::map<std::tuple<std::string, std::string, std::string>, record_summary>;

  /// The store and the lanes must outlive this object.
  platform_results(store const& records, lane_table const& lanes)
      : records_{&records}, lanes_{&lanes} {}

  /// Takes the store's summaries, oldest first.
  void add(record_summary const& run);

  [[nodiscard]] newest_runs const& runs() const noexcept { return newest_; }

  /// Every lane that has results, then every hardware id.
  [[nodiscard]] std::vector<platform> platforms();

  /// The platform that is made of the runs that `belongs` accepts.
  [[nodiscard]] platform platform_of(std::string const& name, filter const& belongs);

 private:
  store const* records_;
  lane_table const* lanes_;
  newest_runs newest_;
  std::map<std::string, work_figures> figures_;  // By file; empty if the record has gone.
};

}  // namespace perflane
