#pragma once

// Each platform's figures for each piece of work, as JSON. A platform is
//
//   {"name": "gb10",               a lane, or a hardware id
//    "kind": "lane",               or "hardware"
//    "devices": ["NVIDIA GB10"],   its GPUs, else its CPUs, else its drives
//    "notes": ["..."],             sentences to show with any comparison of it
//    "work": {"work-1f0c...": {
//      "benchmark_id", "workload_id", "variant_id", "benchmark_version", "recipe_fingerprint",
//      "engine", "weights", "device", "hardware_profile_id", "timestamp", "commit",
//                                  texts of the newest sound record; empty if it has none
//      "power_w", "memory_gb",     each a number, or null and then
//      "power_reason", "memory_reason",  says why
//      "notes": ["..."],           cautions about that record
//      "metrics": {"tflops": {
//        "value": 61.5, "unit": "TFLOPS",  as measured: a rate, or a time in "s"
//        "work_unit": "TFLOP",     what the next four count; "runs" for a time
//        "rate", "per_hour",       work in a second, and in an hour
//        "per_watt_hour", "per_gb",        the last is `rate` over `memory_gb`; both may be null
//        "share_of_peak", "share_of_peak_bandwidth"}}}}}   fractions, or null
//
// Two platforms did equal work exactly where `work` has the same key, which stands for the recipe,
// workload, variant, version and engine. Then for each metric that both have, B's speed-up is
// B.rate / A.rate, and work per dollar is per_hour over the hourly price.

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "machine/lanes.hpp"
#include "store/store.hpp"

namespace perflane {

/// A platform is known by the first of these that it has.
enum class device_role { gpu, cpu, drive };

[[nodiscard]] device_role role_of_device(record_summary const& run);

/// Whether a run has a place among its platform's `work`, and under which key.
[[nodiscard]] bool shows_speed(record_summary const& run);
[[nodiscard]] std::string work_key(record_summary const& run);

/// Keeps the newest sound summary of each piece of work on each hardware, and opens only those.
class platform_survey {
 public:
  /// It sees each summary with its `lane` filled in.
  using filter = std::function<bool(record_summary const&)>;

  /// Both must outlive this object.
  platform_survey(store const& records, lane_table const& lanes);

  /// Takes the store's summaries, oldest first.
  void add(record_summary const& run);

  /// An array: every lane that has results, then every hardware id.
  [[nodiscard]] json platforms();

  /// One platform, without a `kind`, made of the runs that `belongs` accepts.
  [[nodiscard]] json platform(std::string const& name, filter const& belongs);

  /// The newest run of each piece of work on each hardware.
  [[nodiscard]] std::vector<record_summary> runs() const;

 private:
  /// Null if the record has gone.
  shared_json figures_of(record_summary const& run);

  store const* records_;
  lane_table const* lanes_;
  std::map<std::tuple<std::string, std::string, std::string>, record_summary>
      newest_;                                  // by lane, hardware and work
  std::map<std::string, shared_json> figures_;  // by file
};

}  // namespace perflane
