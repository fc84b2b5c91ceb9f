#include "telemetry/summary.hpp"

#include <algorithm>
#include <cmath>

#include "support/statistics.hpp"

namespace perflane {
namespace {

constexpr std::uint64_t bit_of(throttle_reason reason) {
  return std::uint64_t{1} << static_cast<unsigned>(reason);
}

constexpr auto fault_bits =
    bit_of(throttle_reason::hardware_slowdown) | bit_of(throttle_reason::software_thermal) |
    bit_of(throttle_reason::hardware_thermal) | bit_of(throttle_reason::power_brake);

std::uint64_t throttle_mask(snapshot const& moment) {
  return static_cast<std::uint64_t>(moment[sensor::throttle_reasons].value.value_or(0.0));
}

std::vector<throttle_reason> reasons_seen(std::span<snapshot const> series) {
  std::vector<throttle_reason> seen;
  for (std::size_t bit = 0; bit < throttle_names.all.size(); ++bit) {
    auto const reason = static_cast<throttle_reason>(bit);
    if (std::ranges::any_of(series, [&](snapshot const& moment) {
          return (throttle_mask(moment) & bit_of(reason)) != 0;
        })) {
      seen.push_back(reason);
    }
  }
  return seen;
}

double span_of(std::span<snapshot const> series) {
  return series.back().time_s - series.front().time_s;
}

/// Each snapshot speaks for the time since the one before it.
throttled_time time_throttled(std::span<snapshot const> series) {
  if (sensor_values(series, sensor::throttle_reasons).empty()) {
    return {.missing_reason = series.back()[sensor::throttle_reasons].missing_reason};
  }
  auto const time_under = [&](std::uint64_t reasons) {
    double total_s = 0.0;
    for (std::size_t i = 1; i < series.size(); ++i) {
      if ((throttle_mask(series[i]) & reasons) != 0) {
        total_s += series[i].time_s - series[i - 1].time_s;
      }
    }
    return total_s;
  };
  return {time_under(fault_bits), time_under(bit_of(throttle_reason::power_cap)), span_of(series)};
}

sensor_summary summarize_sensor(std::span<snapshot const> series, sensor which) {
  auto const values = sensor_values(series, which);
  if (values.empty()) {
    return summary_of(series.back()[which]);
  }
  if (which == sensor::throttle_reasons) {
    return {};
  }
  if (which == sensor::energy) {
    auto const used = values.back() - values.front();
    return summary_of({used > 0 ? std::optional{used} : std::nullopt,
                       "the run was shorter than the counter's step"});
  }
  bool const is_count = which == sensor::ecc_corrected || which == sensor::ecc_uncorrected;
  return {is_count ? values.back() : median(values), std::ranges::min(values),
          std::ranges::max(values)};
}

/// Rounds watts and joules to tenths, and the rest to whole numbers. Energy counts from `first`.
double rounded(double value, sensor which, double first) {
  if (which == sensor::energy || which == sensor::power) {
    return std::round(10 * (which == sensor::energy ? value - first : value)) / 10;
  }
  return std::round(value);
}

/// A neighbour has a context before our program starts. If only such processes computed, they did
/// the benchmark's own work, as a server does for a command.
std::optional<double> neighbours_percent(std::span<snapshot const> timed,
                                         std::span<snapshot const> whole) {
  double ours = 0.0;
  double theirs = 0.0;
  for (auto const& taken : timed) {
    for (auto const& [pid, percent] : taken.process_percents) {
      (whole.front().process_percents.contains(pid) ? theirs : ours) += percent;
    }
  }
  return ours > 0.0 ? std::optional{theirs / static_cast<double>(timed.size())} : std::nullopt;
}

}  // namespace

sensor_summary const& telemetry_summary::operator[](sensor which) const {
  static sensor_summary const not_asked;
  auto const found = sensors.find(which);
  return found == sensors.end() ? not_asked : found->second;
}

bool telemetry_summary::was_throttled_by(throttle_reason reason) const {
  return std::ranges::find(throttle_reasons, reason) != throttle_reasons.end();
}

std::vector<double> sensor_values(std::span<snapshot const> series, sensor which) {
  std::vector<double> values;
  for (auto const& moment : series) {
    if (auto const& value = moment[which].value) {
      values.push_back(*value);
    }
  }
  return values;
}

std::span<snapshot const> during(std::span<snapshot const> series, double from_s, double until_s) {
  auto first = std::ranges::lower_bound(series, from_s, {}, &snapshot::time_s);
  auto last = std::ranges::upper_bound(first, series.end(), until_s, {}, &snapshot::time_s);
  if (last - first < 2) {
    first -= first == series.begin() ? 0 : 1;
    last += last == series.end() ? 0 : 1;
  }
  return {first, last};
}

sensor_reading mean_power(std::span<snapshot const> series) {
  if (series.empty() || span_of(series) < 1.0) {
    return {.missing_reason = "power needs a timed span of at least 1 s"};
  }
  auto const& first_j = series.front()[sensor::energy].value;
  auto const& last_j = series.back()[sensor::energy].value;
  if (first_j && last_j && *last_j > *first_j) {
    return {.value = (*last_j - *first_j) / span_of(series)};
  }
  auto const watts = sensor_values(series, sensor::power);
  return watts.empty() ? series.back()[sensor::power] : sensor_reading{.value = mean(watts)};
}

telemetry_summary summarize(std::span<snapshot const> timed, std::span<snapshot const> whole) {
  telemetry_summary summary{.snapshots = timed.size(),
                            .span_s = span_of(timed),
                            .throttle_reasons = reasons_seen(timed),
                            .throttled = time_throttled(timed),
                            .neighbours_percent = neighbours_percent(timed, whole)};
  for (auto const which : all_sensors) {
    summary.sensors[which] = summarize_sensor(changes_seldom(which) ? whole : timed, which);
  }
  if (auto const& soc = summary[sensor::soc_temperature];
      !soc.value && soc.missing_reason.empty()) {
    summary.sensors.erase(sensor::soc_temperature);  // It was not asked for.
  }
  return summary;
}

sensor_series series_of(std::span<snapshot const> series, double start_s,
                        std::optional<time_span> timed) {
  // The first snapshot is taken just before the start.
  auto const since_start = [&](double time_s) {
    return std::round(1000 * std::max(0.0, time_s - start_s)) / 1000;
  };
  sensor_series made;
  std::vector<snapshot> kept;  // Evenly spaced, with the first and the last.
  auto const count = std::min(series.size(), max_series_points);
  for (std::size_t i = 0; i < count; ++i) {
    kept.push_back(series[count == 1 ? 0 : i * (series.size() - 1) / (count - 1)]);
    made.t_s.emplace_back(since_start(kept.back().time_s));
  }
  for (auto const which : all_sensors) {
    auto const values = sensor_values(kept, which);
    if (changes_seldom(which) || values.empty()) {
      continue;
    }
    for (auto const& moment : kept) {
      auto const& value = moment[which].value;
      made.columns[which].push_back(value ? rounded(*value, which, values.front()) : value);
    }
  }
  if (timed) {
    made.timed_from_s = since_start(timed->from_s);
    made.timed_until_s = since_start(timed->until_s);
  }
  return made;
}

}  // namespace perflane
