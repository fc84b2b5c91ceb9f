#include "runner/profiling.hpp"

#include <algorithm>
#include <cmath>

#include "gate/findings.hpp"
#include "gate/policy.hpp"

namespace perflane {
namespace {

record const* newest_with_profile(baseline const& base) {
  record const* newest = nullptr;
  for (auto const records : {base.anchors(), base.recent()}) {
    for (auto const* const run : records) {
      newest = run->profile ? run : newest;
    }
  }
  return newest;
}

bool gates_only_cpu_time(config const& file) {
  policy const limits{.overrides = file.regression_thresholds};
  return rule_for(limits, {.name = cpu_time_metric, .gated = false}).gated &&
         !rule_for(limits, {.name = "time_s"}).gated;
}

}  // namespace

double seconds_per_sample(benchmark const& item, measurement const& measured) {
  // A worker may have stopped early, and one start of a command may list many samples.
  auto const planned = static_cast<std::size_t>(item.counts().samples);
  auto const* const time = measured.find("time_s");
  auto const taken = time == nullptr || time->samples.empty() ? planned : time->samples.size();
  return measured.timed_s / static_cast<double>(std::min(planned, taken));
}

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
  auto const call = is_command ? item.workload.program->configured_call(item, "/") : std::nullopt;
  return {.may_use_gpu = item.gpus_on(machine_runner.here()) > 0,
          .is_timed_whole = is_command && !item.workload.metrics.empty(),
          .counts_only_cpu_time = gates_only_cpu_time(item.config),
          .secrets = call ? call->secrets : passed_values{},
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
  auto const program = profiled(item, machine_runner, seconds_per_sample(item, measured));
  // A drive's time goes to waiting, which a profile cannot divide. A profile of each listed case
  // would take a process of its own.
  return item.workload.storage.empty() && !item.config.listed &&
                 is_profiled_unasked(program, measured)
             ? profile_for_baseline(program, measured)
             : std::nullopt;
}

profile const* stored_profile(history const& past, cohort const& subject) {
  auto const* const holder = newest_with_profile({past.records, subject});
  return holder == nullptr ? nullptr : &*holder->profile;
}

bool wants_new_profile(history const& past, cohort const& subject) {
  constexpr double largest_shift = 0.03;
  baseline const base{past.records, subject};
  auto const* const holder = newest_with_profile(base);
  return holder == nullptr ||
         std::ranges::any_of(holder->measured.readings, [&](reading const& item) {
           auto const usual = base.median_of(item.spec.name);
           return holder->is_gated(item.spec) && measures_speed(item.spec) && item.value && usual &&
                  std::abs(*item.value - *usual) > largest_shift * *usual;
         });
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
