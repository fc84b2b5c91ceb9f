#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include <perflane/cuda/timer.hpp>
#include <perflane/plan_cache.hpp>
#include <perflane/workload.hpp>

#include "workloads/linalg/routines.hpp"

namespace perflane::bench::linalg {

struct routine_trial {
  double time_s = 0.0;
  output_check accuracy;
};

struct routine_choice {
  routine chosen;
  std::string trials;  ///< What each candidate gave; empty if none was tried.
};

[[nodiscard]] plan_key routine_key(problem kind, std::int64_t size);

/// Times and checks one routine. One that the library refuses counts as inaccurate.
[[nodiscard]] routine_trial try_routine(cusolver_context const& library, routine const& how,
                                        std::int64_t size, gpu_timer& timer);

/// Returns the only candidate or the cached one; or else the fastest accurate one, which it then
/// caches. If none is accurate it gives the first, whose output check will say what is wrong.
[[nodiscard]] routine_choice choose_routine(
    std::span<routine const> candidates, std::function<routine_trial(routine const&)> const& trial,
    plan_cache const& cache, plan_key const& key);

}  // namespace perflane::bench::linalg
