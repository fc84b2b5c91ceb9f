#pragma once

#include <functional>
#include <optional>
#include <string>

#include "record/provenance.hpp"
#include "record/record.hpp"
#include "record/verdict.hpp"
#include "runner/suite.hpp"
#include "store/store.hpp"
#include "telemetry/nvml.hpp"

namespace perflane {

/// What came of one benchmark: a record, or else the reason why it was skipped.
struct outcome {
  std::string benchmark_id;
  /// It needs a GPU and was in the chosen tier.
  bool gpu_work_was_due = false;
  std::string skip_reason;
  std::optional<record> result;
  fs::path file;  ///< Where the record was stored; empty if it could not be.

  [[nodiscard]] std::optional<perflane::status> status() const;
  [[nodiscard]] perflane::exit_status exit_status(bool require_baseline) const;
};

/// `PERFLANE_REQUIRE_BASELINE`.
[[nodiscard]] bool environment_requires_baseline();

/// Takes a benchmark from its config to a stored verdict, for CTest and the command alike. It never
/// creates a CUDA context, so no workload can bring it down.
class runner {
 public:
  /// `notify` is told of waits and of stray files in the store.
  runner(lane_table lanes, worker_catalog const& workers, fs::path const& store_folder,
         std::function<void(std::string const&)> notify);

  [[nodiscard]] machine const& here() const noexcept { return here_; }
  [[nodiscard]] store const& records() const noexcept { return store_; }

  [[nodiscard]] outcome run(benchmark const& item);

 private:
  void judge_and_store(benchmark const& item, measurement const& measured, outcome& made) const;

  lane_table lanes_;
  std::function<void(std::string const&)> notify_;
  store store_;
  tier highest_tier_;
  provenance origin_;
  nvml nvml_;
  machine here_;
};

}  // namespace perflane
