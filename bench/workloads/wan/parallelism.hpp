#pragma once

#include <string>

#include <perflane/settings.hpp>

namespace perflane::bench {

/// How a config of `wan-t2v` spreads the DiT over ranks and GPUs.
struct parallelism {
  /// Throws bad_setting where the config counts GPUs that the work would not use, since its record
  /// would count them too.
  parallelism(workload_config& config, bool on_gpu);

  int ranks = 1;
  int devices = 1;          ///< Fewer than the ranks where those share one.
  std::string skip_reason;  ///< Set for a valid layout that is not implemented.
};

}  // namespace perflane::bench
