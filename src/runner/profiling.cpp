#include "runner/profiling.hpp"

#include <algorithm>
#include <cmath>

#include "runner/result_set.hpp"

namespace perflane {

run_counts brief_counts(run_counts usual, double sample_s) {
  constexpr double sampling_s = 0.75;
  constexpr double warming_s = 0.25;
  auto const within = [&](double time_s, int most) {
    return time_s >= most * sample_s ? most : static_cast<int>(std::lround(time_s / sample_s));
  };
  return {within(warming_s, usual.warmups), std::max(1, within(sampling_s, usual.samples))};
}

profiled_program profiled(benchmark const& item, runner const& machine_runner,
                          std::optional<double> sample_s) {
  bool const is_command = !needs_build(item.config);
  auto const start = [item, &machine_runner](run_counts counts, launcher const& by) {
    auto counted = item.with_counts(counts);
    counted.started_by = by;
    return machine_runner.measure_once(counted);
  };
  return {.may_use_gpu = item.config.gpus > 0,
          .is_timed_whole = is_command && !item.workload.metrics.empty(),
          .run = [=, usual = item.counts()](launcher const& by) mutable {
            if (!sample_s) {  // It also tunes plans and fills caches.
              sample_s = start(one_sample, {}).front().measured.timed_s;
            }
            // Each of a command's samples is a process.
            return start(is_command ? one_sample : brief_counts(usual, *sample_s), by);
          }};
}

std::optional<profile> profile_to_store(benchmark const& item, runner const& machine_runner,
                                        measurement const& measured) {
  auto const program = profiled(item, machine_runner, measured.timed_s / item.counts().samples);
  // A drive's time goes to waiting, which a profile cannot divide.
  return item.workload.storage.empty() && is_profiled_unasked(program, measured)
             ? profile_for_baseline(program)
             : std::nullopt;
}

profile const* stored_profile(history const& past, cohort const& subject) {
  baseline const base{past.records, subject};
  profile const* newest = nullptr;
  for (auto const records : {base.anchors(), base.recent()}) {
    for (auto const* const run : records) {
      newest = run->profile ? &*run->profile : newest;
    }
  }
  return newest;
}

explanation explain_from(profile const* stored, profiled_program const& today,
                         std::string const& benchmark_id) {
  if (stored != nullptr) {
    return explain_difference(*stored, today, safe_file_name(benchmark_id));
  }
  auto const lacking = what_profiling_lacks(today);
  return {.obstacle = lacking.value_or(
              "its baseline has no profile, which the next passing run of scheduled main stores; "
              "`perflane explain BASE HEAD` needs none")};
}

}  // namespace perflane
