#include "gate/baseline.hpp"

#include <algorithm>
#include <cmath>

#include "support/statistics.hpp"

namespace perflane {
namespace {

std::vector<double> values_in(record_span records, std::string const& metric) {
  std::vector<double> values;
  for (auto const* const past : records) {
    if (auto const value = past->measured.value(metric)) {
      values.push_back(*value);
    }
  }
  return values;
}

}  // namespace

baseline::baseline(std::span<record const> history, cohort const& subject) {
  for (auto const& past : history) {
    if (past.eligible && past.identity.cohort.is_same_work(subject)) {
      runs_.add(&past, past.measured.machine_id, past.is_anchor(), past.restarts_baseline());
    }
  }
  recent_.assign(runs_.recent.begin(), runs_.recent.end());
  if (!recent_.empty() && recent_.back()->identity.cohort != subject) {
    before_update_ = recent_.back();
  }
}

record_span baseline::records() const noexcept {
  return std::span{recent_}.last(std::min(recent_.size(), baseline_window));
}

bool baseline::has_values() const {
  return std::ranges::any_of(records(),
                             [](record const* past) { return !past->measured.values().empty(); });
}

std::optional<double> baseline::median_of(std::string const& metric) const {
  return median_in(records(), metric);
}

instant::duration baseline::age(std::string const* machine_id) const {
  auto runs = recent_;
  runs.insert(runs.end(), runs_.anchors.begin(), runs_.anchors.end());
  for (auto const& [machine, first] : runs_.arrivals) {
    runs.push_back(first);
  }
  std::set<instant> times;
  for (auto const* const past : runs) {
    if (machine_id == nullptr || past->measured.machine_id == *machine_id) {
      times.insert(past->time_of_run());
    }
  }
  times.erase(instant::min());
  return times.empty() ? instant::duration{} : *times.rbegin() - *times.begin();
}

double baseline::handicap_on_arrival(std::string const& machine_id, metric const& spec) const {
  auto const first = runs_.arrivals.find(machine_id);
  return first == runs_.arrivals.end()
             ? 0.0
             : std::max(0.0, gap_between({&first->second, 1}, anchors(), spec));
}

record const& nearest_run(record_span records, std::map<std::string, double> const& values) {
  auto const distance = [&](record const* past) {
    double total = 0;
    for (auto const& [name, wanted] : values) {
      auto const gap = std::abs(past->measured.value(name).value_or(INFINITY) - wanted);
      total += wanted > 0 ? gap / wanted : gap;
    }
    return total;
  };
  return **std::ranges::min_element(records.rbegin(), records.rend(), {}, distance);
}

double gap_between(record_span records, record_span reference, metric const& spec) {
  auto const value = median_in(records, spec.name);
  auto const usual = median_in(reference, spec.name);
  return value && usual > 0.0 ? worse_by(spec, *value, *usual) / *usual : 0.0;
}

std::optional<double> median_in(record_span records, std::string const& metric) {
  auto const values = values_in(records, metric);
  return values.empty() ? std::nullopt : std::optional{median(values)};
}

record const* conflicting_recipe(std::span<record const> history, cohort const& subject) {
  auto const found = std::find_if(history.rbegin(), history.rend(), [&](record const& past) {
    auto const& recipe = past.identity.cohort.recipe_fingerprint;
    return past.is_trusted() && past.action.kind == action_kind::none &&
           past.identity.cohort.names_same_work(subject) && !recipe.empty() &&
           recipe != subject.recipe_fingerprint;
  });
  return found == history.rend() ? nullptr : &*found;
}

}  // namespace perflane
