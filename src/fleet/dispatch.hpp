#pragma once

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "fleet/run_folder.hpp"
#include "fleet/slurm.hpp"
#include "store/store.hpp"

namespace perflane::fleet {

struct dispatch_settings {
  /// The limit for the whole run, with its time in the queue.
  std::chrono::duration<double> time_limit;
  std::vector<std::string> sbatch_options;
  store::warning_sink notify;  ///< Told of progress.
};

/// Submits a job for each node and waits, until all have ended, the time is up or a signal comes.
/// Each node then has an answer or an absence in its folder. However this ends, it cancels the jobs
/// that are left. Throws input_error if sbatch refuses them all.
void dispatch(run_folder const& run, std::span<slurm_node const> nodes,
              dispatch_settings const& chosen);

}  // namespace perflane::fleet
