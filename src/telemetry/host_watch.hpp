#pragma once

#include "telemetry/summary.hpp"

namespace perflane {

/// Counts CPU time from its construction on: that of our children, and that of all others.
class host_watch {
 public:
  /// Throws input_error if `PERFLANE_HOST_LOAD` is no switch.
  host_watch();

  /// A child counts once it has ended. `timed_s` is how long its samples took: the kernel counts
  /// load in hundredths of a second, so for a very short run none is given.
  [[nodiscard]] host_use finish(double timed_s) const;

 private:
  struct counters {
    double children_s = 0.0;
    double own_s = 0.0;
    double preemptions = 0.0;
    // Of the CPUs that we may use.
    double busy_s = 0.0;
    double total_s = 0.0;
  };

  [[nodiscard]] static counters read();

  bool reads_load_;
  counters start_ = read();
};

}  // namespace perflane
