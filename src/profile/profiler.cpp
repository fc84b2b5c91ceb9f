#include "profile/profiler.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "profile/attribution.hpp"
#include "profile/difference.hpp"
#include "profile/tools.hpp"
#include "support/cache_folder.hpp"
#include "support/environment.hpp"
#include "support/secrets.hpp"
#include "support/statistics.hpp"
#include "support/switch_variable.hpp"

namespace perflane {
namespace {

constexpr std::size_t fewest_runs = 3;
constexpr std::size_t most_runs = 8;
/// After this long, an explanation makes do with the fewest runs.
constexpr double patience_s = 300;
constexpr double shortest_sampled_s = 0.1;
constexpr double negligible_idle_share = 0.02;
constexpr std::size_t fewest_perf_samples = 200;

/// Whether a process did other work than that of its first result.
bool gave_several(std::span<run_result const> results) {
  return results.size() > 1 || std::ranges::any_of(results, &run_result::has_unpicked);
}

/// The time for one piece of work, as a program with a single result reports it.
std::optional<double> reported_time_s(std::span<run_result const> results) {
  if (results.empty() || gave_several(results)) {
    return std::nullopt;
  }
  auto const& measured = results.front().measured;
  auto const typical = [](reading const& item) {
    return item.samples.empty() ? *item.value : mean(item.samples);
  };
  if (auto const* const time = measured.find("time_s"); time != nullptr && time->value > 0.0) {
    return typical(*time);
  }
  for (auto const& item : measured.readings) {
    if (item.value > 0.0 && item.spec.gated && item.spec.unit == "s") {
      return typical(item);
    }
    if (auto const period_s = seconds_per_unit(item.spec);
        period_s && item.value > 0.0 && item.spec.gated) {
      return *period_s / typical(item);
    }
  }
  return std::nullopt;
}

/// The profiled runs of one side.
class profiled_side {
 public:
  /// The program must outlive this object.
  profiled_side(profiled_program const& program, std::string label)
      : program_{&program}, label_{std::move(label)} {
    runs_.tool = program.may_use_gpu ? "cupti" : "perf";
  }

  [[nodiscard]] profile const& runs() const noexcept { return runs_; }

  /// Whether its times are those of the whole process, however much work that chose to do.
  [[nodiscard]] bool is_unscaled() const noexcept { return gave_several(results_); }

  /// `untraced_s` is the time that the program has just reported with no profiler, if it has.
  /// Throws profiling_error.
  void run_once(std::optional<double> untraced_s = {}) {
    auto const launch = [&](launcher const& by) {
      results_ = program_->run(by);
      for (auto const& result : results_) {
        if (result.measured.is_broken()) {
          throw profiling_error{
              fmt::format("in {}'s profiled run, {}", label_, result.measured.fault())};
        }
      }
    };
    if (runs_.tool == "cupti") {
      last_ = trace_with_cupti(launch);
      runs_.tool = last_.activities.empty() && runs_.total_s.empty() ? "perf" : runs_.tool;
    }
    if (runs_.tool == "perf") {
      last_ = trace_with_perf(launch);
    }
    auto reported_s = reported_time_s(results_);
    if (program_->is_timed_whole && last_.timed.empty() && reported_s) {
      last_.timed.push_back({0, INT64_MAX, std::llround(1e9 * *reported_s)});
    }
    last_.keep_timed_part();
    for (auto& name : last_.names) {
      name = program_->secrets.masked_name(without_secrets(name));
    }
    // A program that is timed whole may well spend all its time waiting.
    bool const is_sampled = runs_.tool == "perf" && !program_->is_timed_whole;
    if (last_.activities.size() < (is_sampled ? fewest_perf_samples : 1)) {
      throw profiling_error{fmt::format("{} saw too little in {}'s timed samples",
                                        runs_.tool == "perf" ? "perf" : "CUPTI", label_)};
    }
    if (runs_.tool == "perf" && program_->counts_only_cpu_time) {
      last_.timed = {{}};  // A region of no duration has no idle time.
      reported_s = results_.front().measured.value(cpu_time_metric);
    }
    add_run(runs_, last_, program_->is_timed_whole ? std::nullopt : reported_s);
    // Tracing slows launches, which shows wherever the GPU waits for them.
    if (runs_.tool == "cupti" && reported_s && last_idle_share(runs_) > negligible_idle_share) {
      if (!untraced_s) {
        launch({});
        untraced_s = reported_time_s(results_);
      }
      discount_overhead(runs_, *reported_s - untraced_s.value_or(*reported_s));
    }
  }

  /// Saves the last run's timeline, and gives its path. Throws input_error.
  [[nodiscard]] std::string save_timeline(std::string const& file_name) const {
    auto const chosen = environment(timelines_variable);
    auto const file = (chosen.empty() ? cache_folder() / "timelines" : fs::absolute(chosen)) /
                      fmt::format("{}.{}.trace", file_name, lower_case(label_));
    write_timeline(last_, file);
    return file;
  }

 private:
  profiled_program const* program_;
  std::string label_;
  profile runs_;
  trace last_;
  std::vector<run_result> results_;
};

/// Whether the whole is longer by at least half of the first cause's loss. In a fixed time, one
/// part only grows at the cost of others.
bool whole_time_grew(explanation const& found) {
  auto const share = found.causes.empty() ? std::nullopt : found.share_of(found.causes.front());
  return share > 0.0 && share <= 2.0;
}

/// Runs `sides` in turn, and compares the last of them with `base`.
explanation explain_in_turns(std::vector<profiled_side*> sides, profile const& base,
                             double least_change, std::string const& file_name) {
  auto const& head = sides.back()->runs();
  profile_difference made;
  try {
    auto const start_s = monotonic_s();
    for (std::size_t runs = 1; runs <= fewest_runs || (made.is_unsure && runs <= most_runs &&
                                                       monotonic_s() - start_s < patience_s);
         ++runs) {
      std::ranges::for_each(sides, [](profiled_side* side) { side->run_once(); });
      std::ranges::reverse(sides);  // So that a warming machine favours neither.
      if (base.tool != head.tool) {
        throw profiling_error{"only one of the two uses the GPU"};
      }
      if (runs >= fewest_runs) {
        made = compare_profiles(base, head, least_change);
      }
    }
    if (sides.back()->is_unscaled() && !whole_time_grew(made.found)) {
      return {.obstacle =
                  "its whole time did not grow with any cause, as when a command runs each of "
                  "several cases for a fixed time; give it one case, or a fixed count of rounds"};
    }
    for (auto const* const side : sides) {
      made.found.timelines.push_back(side->save_timeline(file_name));
    }
    std::ranges::sort(made.found.timelines);
  } catch (std::runtime_error const& error) {
    if (made.found.tool.empty()) {  // Else the causes stand, with no timelines.
      return {.obstacle = one_line(without_secrets(error.what()))};
    }
  }
  return made.found;
}

/// Whether a stored profile, which anybody may have written, has a time for each entry and run.
bool is_whole(profile const& stored) {
  return !stored.total_s.empty() && mean(stored.total_s) > 0 && !stored.entries.empty() &&
         std::ranges::all_of(stored.entries, [&](profile_entry const& entry) {
           return entry.seconds.size() == stored.total_s.size();
         });
}

}  // namespace

bool profiles_unasked() { return switch_variable("PERFLANE_EXPLAIN").value_or(true); }

bool is_profiled_unasked(profiled_program const& program, measurement const& measured) {
  auto const& telemetry = measured.telemetry;
  auto const busy_s = program.is_timed_whole         ? measured.value("time_s").value_or(0.0)
                      : telemetry && telemetry->host ? telemetry->host->cpu_time_s
                                                     : INFINITY;
  return profiles_unasked() && (program.may_use_gpu || busy_s >= shortest_sampled_s);
}

std::optional<std::string> what_profiling_lacks(profiled_program const& program) {
  try {
    program.may_use_gpu ? require_cupti() : require_perf();
  } catch (std::runtime_error const& error) {
    return error.what();
  }
  return std::nullopt;
}

std::optional<profile> profile_for_baseline(profiled_program const& program,
                                            measurement const& measured) {
  profiled_side side{program, "HEAD"};
  try {
    side.run_once(measured.value("time_s"));
  } catch (std::runtime_error const&) {
    return std::nullopt;  // An explanation says what to install, when there is one to give.
  }
  return compacted(side.runs());
}

explanation explain_difference(profiled_program const& base, profiled_program const& head,
                               std::string const& file_name) {
  profiled_side before{base, "BASE"};
  profiled_side after{head, "HEAD"};
  return explain_in_turns({&before, &after}, before.runs(), least_change_in_turns, file_name);
}

explanation explain_difference(profile const& base, profiled_program const& head,
                               std::string const& file_name) {
  if (!is_whole(base)) {
    return {.obstacle =
                "the baseline's profile is damaged; `perflane baseline accept` stores another"};
  }
  profiled_side after{head, "HEAD"};
  return explain_in_turns({&after}, base, least_change_from_stored, file_name);
}

}  // namespace perflane
