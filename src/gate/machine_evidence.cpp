#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "gate/clock_scaling.hpp"
#include "gate/machine_checks.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"
#include "telemetry/source.hpp"

namespace perflane {
namespace {

constexpr double low_clock_share = 0.85;
constexpr double low_power_limit_share = 0.95;
constexpr double hotter_by_c = 10;
/// Throttling that is shorter than this, a few snapshots, says nothing of a share of the time.
constexpr double least_throttled_s = 0.25;
constexpr double least_canary_loss = 0.05;
constexpr double busy_neighbours_percent = 5;
constexpr double busy_host_percent = 20;
/// For each second of CPU time. A program that has to share its CPUs loses them some hundreds of
/// times, and one that has them to itself a few times.
constexpr double many_preemptions = 50;
/// A shorter run is mostly its start, whose preemptions say little of what it timed.
constexpr double least_cpu_time_s = 0.3;

using telemetry_reader = std::function<std::optional<double>(telemetry_summary const&)>;

telemetry_reader median_of(sensor which) {
  return [which](telemetry_summary const& telemetry) { return telemetry[which].value; };
}

telemetry_reader highest_of(sensor which) {
  return [which](telemetry_summary const& telemetry) { return telemetry[which].max; };
}

std::optional<double> share_throttled(telemetry_summary const& telemetry) {
  auto const time = telemetry.throttled.value_or(throttled_time{});
  return time.fault_s && time.span_s > 0.0 ? std::optional{*time.fault_s / *time.span_s}
                                           : std::nullopt;
}

std::vector<double> figures_in(record_span baseline, telemetry_reader const& read) {
  std::vector<double> values;
  for (auto const* const past : baseline) {
    auto const& telemetry = past->measured.telemetry;
    if (auto const value = telemetry ? read(*telemetry) : std::nullopt) {
      values.push_back(*value);
    }
  }
  return values;
}

/// The median of a figure over the baseline's runs.
std::optional<double> usual_in(record_span baseline, telemetry_reader const& read) {
  auto const values = figures_in(baseline, read);
  return values.empty() ? std::nullopt : std::optional{median(values)};
}

/// The highest of a figure that grows with a run's length. A slow run takes all its samples, and
/// most of a baseline's may have ended early.
std::optional<double> most_in(record_span baseline, telemetry_reader const& read) {
  auto const values = figures_in(baseline, read);
  return values.empty() ? std::nullopt : std::optional{std::ranges::max(values)};
}

/// Compares a run's telemetry with fixed limits and with the baseline's, and collects the evidence.
class machine_checks {
 public:
  machine_checks(telemetry_summary const& telemetry, record_span baseline,
                 std::optional<heat_rules> const& lane)
      : telemetry_{&telemetry}, baseline_{baseline}, lane_{lane} {}

  void look_for_neighbours() {
    if (auto const load = telemetry_->other_load.value_or(sensor_summary{}).value;
        is_busy({load})) {
      add("another process keeps the GPU {:.0f}% busy", *load);
    } else if (auto const taken = telemetry_->neighbours_percent;
               taken >= busy_neighbours_percent) {
      add("another process took {:.0f}% of the GPU's time during the run", *taken);
    }
  }

  /// The highest clock of the run is judged, since slower code can itself let the GPU idle. Where
  /// the clock moves with heat, the highest tells only how cool the run began.
  void look_at_clocks(std::optional<double> min_clock_mhz) {
    auto const limit = now(sensor::power_limit).value;
    if (auto const before = usual(median_of(sensor::power_limit));
        limit && before && *limit < low_power_limit_share * *before) {
      add("the power limit is {:.0f} W, and was {:.0f} W in the baseline", *limit, *before);
    }
    // Work that draws more power lowers the clock on any healthy GPU. A stuck one may name the
    // power cap too, but draws little.
    bool const is_capped = telemetry_->was_throttled_by(throttle_reason::power_cap);
    auto const power = now(sensor::power).max;
    bool const draws_little = power && !(limit && *power >= capped_power_share * *limit);
    auto const clock_in = [&](telemetry_summary const& telemetry) {
      return lane_ ? working_clock_mhz(telemetry, *lane_) : telemetry[sensor::sm_clock].max;
    };
    auto const clock = clock_in(*telemetry_);
    auto const before = is_capped && !lane_ ? std::nullopt : usual(clock_in);
    auto const* const was = lane_ ? "was" : "stayed at or under";
    if (clock && clock < min_clock_mhz && (!is_capped || draws_little)) {
      add("the SM clock {} {:.0f} MHz, and a healthy GPU of this lane has at least {:.0f}", was,
          *clock, *min_clock_mhz);
    } else if (clock && before &&
               *clock < (lane_ ? lane_->clock_share : low_clock_share) * *before) {
      add("the SM clock {} {:.0f} MHz, against {:.0f} in the baseline", was, *clock, *before);
    }
  }

  void look_at_throttling() {
    auto const note = [&](throttle_reason reason) {
      if (telemetry_->was_throttled_by(reason)) {
        add("the driver throttled the GPU ({})", throttle_names[reason]);
      }
    };
    auto const share = share_throttled(*telemetry_).value_or(0.0);
    auto const before = usual(share_throttled);
    if (!lane_) {
      note(throttle_reason::software_thermal);
    } else if (share >= before.value_or(0.0) + lane_->throttled_share &&
               telemetry_->throttled.value_or(throttled_time{}).fault_s >= least_throttled_s) {
      add("the GPU was throttled for {:.0f}% of the time{}", 100 * share,
          before ? fmt::format(", against {:.0f}% in the baseline", 100 * *before) : "");
    }
    std::ranges::for_each(hardware_throttles, note);
  }

  void look_at_heat() {
    auto const before = most_in(baseline_, highest_of(sensor::temperature));
    auto const limits = heat_limits_in(*telemetry_, lane_);
    auto const hottest =
        before ? std::clamp(*before + hotter_by_c, limits.warn_c, limits.fail_c) : limits.fail_c;
    if (auto const heat = now(sensor::temperature).max; heat >= hottest) {
      add("the GPU reached {:.0f} C", *heat);
    }
    if (auto const heat = now(sensor::soc_temperature).max; lane_ && heat >= lane_->soc_stop_c) {
      add("the SoC reached {:.0f} C", *heat);
    }
  }

  /// `healthy_share` is the least share of its usual speed at which the kernel runs on a fit GPU.
  void look_at_canary(char const* kind, std::optional<canary_times> telemetry_summary::*canary,
                      double slowdown, double healthy_share = 1) {
    auto const times_in = [canary](telemetry_summary const& telemetry) {
      return (telemetry.*canary).value_or(canary_times{});
    };
    auto const before = usual([&](auto const& past) { return times_in(past).before_s; });
    auto const times = times_in(*telemetry_);
    // Straight after work at the power cap, the clock is still on its way back up.
    auto const time = telemetry_->was_throttled_by(throttle_reason::power_cap)
                          ? times.before_s
                          : std::max(times.before_s, times.after_s);
    if (time && before &&
        healthy_share * *time / *before - 1 >= std::max(least_canary_loss, slowdown / 2)) {
      add("a fixed {} kernel took {}, against {} in the baseline", kind,
          format_quantity(*time, "s"), format_quantity(*before, "s"));
    }
  }

  [[nodiscard]] std::vector<std::string> const& evidence() const noexcept { return evidence_; }

 private:
  template <typename... Values>
  void add(fmt::format_string<Values const&...> words, Values const&... values) {
    evidence_.push_back(fmt::format(words, values...));
  }

  [[nodiscard]] sensor_summary const& now(sensor which) const { return (*telemetry_)[which]; }

  [[nodiscard]] std::optional<double> usual(telemetry_reader const& read) const {
    return usual_in(baseline_, read);
  }

  telemetry_summary const* telemetry_;
  record_span baseline_;
  std::optional<heat_rules> lane_;
  std::vector<std::string> evidence_;
};

}  // namespace

heat_limits heat_limits_in(telemetry_summary const& telemetry,
                           std::optional<heat_rules> const& lane) {
  if (lane) {
    return {lane->warn_c, lane->unfit_c};
  }
  auto const lowered = [&](double limit, sensor which) {
    return std::min(limit, telemetry[which].value.value_or(limit));
  };
  // Not the shutdown temperature, at which nothing would be left running to report it.
  auto const fail_c = lowered(heat_limits{}.fail_c, sensor::slowdown_temperature);
  return {std::min(fail_c, lowered(heat_limits{}.warn_c, sensor::max_operating_temperature)),
          fail_c};
}

std::optional<std::string> heat_warning(telemetry_summary const& telemetry,
                                        std::optional<heat_rules> const& lane) {
  auto const limits = heat_limits_in(telemetry, lane);
  auto const hottest = telemetry[sensor::temperature].max;
  if (hottest < limits.warn_c) {
    return std::nullopt;
  }
  return fmt::format("the GPU reached {:.0f} C, and is unfit from {:.0f} C; check its cooling",
                     *hottest, limits.fail_c);
}

std::optional<std::string> busy_host(telemetry_summary const& telemetry, record_span baseline,
                                     std::optional<double> slowdown) {
  auto const used = telemetry.host.value_or(host_use{});
  auto const load = used.other_load_percent.value_or(0.0);
  if (load < busy_host_percent || used.cpu_time_s < least_cpu_time_s) {
    return std::nullopt;
  }
  auto const busy = fmt::format("other processes kept the host's CPUs {:.0f}% busy", load);
  if (used.preemptions >= many_preemptions * used.cpu_time_s) {
    return fmt::format(
        "{}, and took a CPU from it {:.0f} times (PERFLANE_HOST_LOAD=off ignores that)", busy,
        used.preemptions);
  }
  auto const usual_load = usual_in(baseline, [](telemetry_summary const& past) {
    return past.host ? past.host->other_load_percent : std::nullopt;
  });
  auto const usual_cpu_s = most_in(baseline, [](telemetry_summary const& past) {
    return past.host ? std::optional{past.host->cpu_time_s} : std::nullopt;
  });
  // Slower code uses more CPU time, and code that was kept waiting does not.
  if (slowdown && usual_load && usual_cpu_s && load >= *usual_load + busy_host_percent &&
      used.cpu_time_s < *usual_cpu_s * (1 + *slowdown / 2)) {
    return fmt::format("{} ({:.0f}% in the baseline), while it used {} of CPU time ({} there)",
                       busy, *usual_load, format_quantity(used.cpu_time_s, "s"),
                       format_quantity(*usual_cpu_s, "s"));
  }
  return std::nullopt;
}

std::vector<std::string> machine_evidence(telemetry_summary const& telemetry, record_span baseline,
                                          policy const& limits, std::optional<double> slowdown) {
  if (telemetry.machine_test) {
    std::vector<std::string> failures;
    for (auto const& check : machine_test_checks(telemetry, limits)) {
      if (check.state() == range_state::failed) {
        failures.push_back(check.sentence());
      }
    }
    return failures;
  }
  machine_checks machine{telemetry, baseline, limits.heat};
  machine.look_for_neighbours();
  machine.look_at_clocks(limits.min_clock_mhz);
  machine.look_at_throttling();
  machine.look_at_heat();
  if (slowdown) {
    machine.look_at_canary("compute", &telemetry_summary::compute_canary, *slowdown,
                           limits.heat ? limits.heat->clock_share : 1);
    machine.look_at_canary("memory", &telemetry_summary::memory_canary, *slowdown);
  }
  return machine.evidence();
}

}  // namespace perflane
