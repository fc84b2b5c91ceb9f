#pragma once

// Profiles a benchmark in runs of its own, whose times are never gated (docs/causes.md).

#include <functional>

#include "profile/launcher.hpp"
#include "record/record.hpp"
#include "support/secrets.hpp"

namespace perflane {

/// The variable that names the folder for timelines, in place of one in the cache.
inline constexpr char const* timelines_variable = "PERFLANE_TIMELINES";

/// One side of a benchmark.
struct profiled_program {
  bool may_use_gpu = false;           ///< If it then does not, its functions are profiled.
  bool is_timed_whole = false;        ///< Its time is its process's, from start to exit.
  bool counts_only_cpu_time = false;  ///< On the host, its waits are not what is judged.
  passed_values secrets;              ///< A file's or function's name may hold one.
  /// Starts one process, which takes a few samples.
  std::function<std::vector<run_result>(launcher const&)> run;
};

/// Whether `PERFLANE_EXPLAIN` allows profiles that nobody asked for. Throws input_error.
[[nodiscard]] bool profiles_unasked();

/// Whether a benchmark that measured this is profiled unasked. A host program may be too short for
/// perf's samples.
[[nodiscard]] bool is_profiled_unasked(profiled_program const& program,
                                       measurement const& measured);

/// What to install or allow before the program can be profiled, as far as is known without a run.
[[nodiscard]] std::optional<std::string> what_profiling_lacks(profiled_program const& program);

/// A compact profile to store with a baseline; nothing if there is no profiler, or the run fails.
/// It has one run, since those that are later compared with it tell the noise.
[[nodiscard]] std::optional<profile> profile_for_baseline(profiled_program const& program,
                                                          measurement const& measured);

// Each of these saves timelines under `file_name`. Whatever goes wrong is the result's `obstacle`.

/// Profiles both sides in turn, until the causes of their difference are sure.
[[nodiscard]] explanation explain_difference(profiled_program const& base,
                                             profiled_program const& head,
                                             std::string const& file_name);

/// As above, with a profile of the baseline in place of one side.
[[nodiscard]] explanation explain_difference(profile const& base, profiled_program const& head,
                                             std::string const& file_name);

}  // namespace perflane
