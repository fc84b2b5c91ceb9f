#pragma once

#include <span>
#include <string>
#include <vector>

#include "gate/machine_checks.hpp"
#include "runner/suite.hpp"
#include "support/error.hpp"

namespace perflane {

/// What `perflane health` made of one benchmark.
struct health_result {
  std::string benchmark_id;
  bool uses_gpu = false;
  std::string skip_reason;
  bool skip_is_mendable = false;  ///< It lacked memory or a build, and is for this machine.
  std::string failure;            ///< A crash or a wrong output.
  std::vector<range_check> checks;
  std::vector<std::string> evidence;  ///< Signs of an unfit machine, other than failed checks.
  bool met_lane_floor = false;        ///< A rate was judged, and not only sensors.

  [[nodiscard]] bool is_degraded() const;
};

/// Sets a measurement beside the lane's healthy ranges. A pure function.
[[nodiscard]] health_result judge_health(benchmark const& item, measurement const& measured,
                                         machine const& here, lane_table const& lanes);

enum class health { healthy, unjudged, degraded, failed };
inline constexpr enum_names<health, 4> health_names{{"healthy", "unjudged", "degraded", "failed"}};

struct health_verdict {
  perflane::health health = health::unjudged;
  std::string reason;
  std::vector<std::string> warnings;
  /// No rate had a range, or something that this machine could show went unseen. So may a fault.
  bool is_incomplete = false;

  [[nodiscard]] perflane::exit_status exit_status() const;
};

/// The verdict on the machine. It is healthy only if its GPU's rates were judged; sensors
/// alone can only condemn it.
[[nodiscard]] health_verdict conclude_health(std::span<health_result const> results,
                                             machine const& here, std::string const& lane);

/// Each result beside its range, then the ranges' sources, the skips and the verdict.
[[nodiscard]] std::string health_text(std::span<health_result const> results,
                                      health_verdict const& verdict);

/// The results and the verdict, for `--json`.
[[nodiscard]] json health_document(std::span<health_result const> results,
                                   health_verdict const& verdict);

}  // namespace perflane
