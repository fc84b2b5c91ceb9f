#include "gate/baseline.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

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

double handicap_of(record_span own, record_span reference, metric const& spec) {
  auto const value = median_in(own, spec.name);
  auto const usual = median_in(reference, spec.name);
  return value && usual > 0.0 ? std::max(0.0, worse_by(spec, *value, *usual) / *usual) : 0.0;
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

noise baseline::noise_of(std::string const& metric) const {
  auto const values = values_in(recent_, metric);
  return {.deviation = step_deviation(values), .runs = values.size()};
}

noise baseline::noise_on(std::string const& machine_id, metric const& spec) const {
  auto const is_own = [&](record const* past) { return past->measured.machine_id == machine_id; };
  std::vector<record const*> own;
  std::ranges::copy_if(recent_, std::back_inserter(own), is_own);
  if (own.empty()) {
    return {};
  }
  // Two cards of one model differ by more than either varies, and one step from the first to the
  // second is not counted as noise.
  auto found = noise_of(spec.name);
  found.handicap =
      handicap_of(std::span{own}.last(std::min(own.size(), baseline_window)), records(), spec);
  return found;
}

double baseline::handicap_on_arrival(std::string const& machine_id, metric const& spec) const {
  auto const first = runs_.arrivals.find(machine_id);
  return first == runs_.arrivals.end() ? 0.0 : handicap_of({&first->second, 1}, anchors(), spec);
}

double step_deviation(std::span<double const> values) {
  std::vector<double> squares;
  for (std::size_t i = 1; i < values.size(); ++i) {
    auto const level = (std::abs(values[i]) + std::abs(values[i - 1])) / 2;
    squares.push_back(level == 0 ? 0.0 : std::pow((values[i] - values[i - 1]) / level, 2));
  }
  // One large step is a change of level, such as a speed-up. An outlier makes two, and still
  // counts.
  if (squares.size() >= 2 * baseline_window - 1) {
    std::ranges::sort(squares);
    squares.back() = squares[squares.size() - 2];
  }
  return squares.empty() ? 0.0 : std::sqrt(mean(squares) / 2);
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
