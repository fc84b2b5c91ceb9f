#include "gate/noise.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "support/statistics.hpp"

namespace perflane {
namespace {

/// The relative steps between successive values, of one series or several.
class step_sizes {
 public:
  void add(double from, double to) {
    auto const level = (std::abs(from) + std::abs(to)) / 2;
    squares_.push_back(level == 0 ? 0.0 : std::pow((to - from) / level, 2));
  }

  void add(std::span<double const> values) {
    for (std::size_t i = 1; i < values.size(); ++i) {
      add(values[i - 1], values[i]);
    }
  }

  /// The length of one series that would have this many steps.
  [[nodiscard]] std::size_t series_length() const { return squares_.size() + 1; }

  /// Leaves out the two steps of an outlier, or the one of a change of level, if the other steps
  /// cannot explain them.
  [[nodiscard]] double deviation() const {
    auto kept = squares_;
    std::ranges::sort(kept);
    for (std::size_t const odd : {2U, 1U}) {
      if (kept.size() >= odd + 2) {
        auto const rest = kept.size() - odd;
        if (kept[rest] > std::pow(student_t_bound(0.002, rest), 2) * mean({kept.data(), rest})) {
          kept.resize(rest);
          break;
        }
      }
    }
    return kept.empty() ? 0.0 : std::sqrt(mean(kept) / 2);
  }

 private:
  std::vector<double> squares_;
};

struct machine_series {
  std::vector<record const*> runs;
  std::vector<double> values;
  std::map<std::chrono::sys_days, std::vector<double>> by_day;
};

}  // namespace

noise noise_on(baseline const& base, std::string const& machine_id, metric const& spec) {
  std::map<std::string, machine_series> machines;
  std::vector<double> all;
  step_sizes between_machines;
  std::string const* last_machine = nullptr;
  for (auto const* const past : base.recent()) {
    if (auto const value = past->measured.value(spec.name)) {
      auto const& id = past->measured.machine_id;
      if (last_machine != nullptr && *last_machine != id) {
        between_machines.add(all.back(), *value);
      }
      last_machine = &id;
      all.push_back(*value);
      auto& series = machines[id];
      series.runs.push_back(past);
      series.values.push_back(*value);
      series.by_day[std::chrono::floor<std::chrono::days>(past->time_of_run())].push_back(*value);
    }
  }
  step_sizes between_runs;
  step_sizes between_days;
  for (auto const& [id, series] : machines) {
    between_runs.add(series.values);
    std::vector<double> daily;
    for (auto const& [day, values] : series.by_day) {
      daily.push_back(median(values));
    }
    between_days.add(daily);
  }
  if (between_runs.series_length() < std::min(all.size(), baseline_window)) {
    (between_runs = {}).add(all);  // As where each job has a new host.
  }

  noise found{.deviation = between_runs.deviation(),
              .runs = all.empty() ? 0 : between_runs.series_length(),
              .daily_deviation = between_days.deviation(),
              .days = between_days.series_length(),
              .is_untried = true};
  if (auto const own = machines.find(machine_id); own == machines.end()) {
    found.machine_deviation = between_machines.deviation();
  } else {
    auto const& runs = own->second.runs;
    found.gap = gap_between(std::span{runs}.last(std::min(runs.size(), baseline_window)),
                            base.records(), spec);
    found.is_untried = base.age() < age_of_trust;
    found.is_earned = runs.size() >= baseline_window && base.age(&machine_id) >= age_of_trust;
  }
  if (!base.anchors().empty() && base.anchors().back()->accepted) {
    auto const& rules = base.anchors().back()->verdict.rules;
    if (auto const rule = rules.find(spec.name); rule != rules.end()) {
      found.limit_before_accept = rule->second.threshold_percent;
    }
  }
  return found;
}

double step_deviation(std::span<double const> values) {
  step_sizes steps;
  steps.add(values);
  return steps.deviation();
}

}  // namespace perflane
