#include "gate/baseline.hpp"

#include <algorithm>

#include "support/statistics.hpp"

namespace perflane {

baseline::baseline(std::span<record const> history, cohort const& subject) {
  for (auto const& past : history) {
    if (!past.eligible || past.cohort != subject) {
      continue;
    }
    if (past.restarts_baseline) {
      records_.clear();
    } else if (records_.size() == baseline_window) {
      records_.erase(records_.begin());
    }
    records_.push_back(past);
  }
}

bool baseline::has_values() const {
  return std::ranges::any_of(records_, [](record const& past) { return !past.values.empty(); });
}

std::optional<double> baseline::median_of(std::string const& metric) const {
  return median_in(records_, metric);
}

std::optional<double> median_in(std::span<record const> records, std::string const& metric) {
  std::vector<double> values;
  for (auto const& past : records) {
    if (auto const found = past.values.find(metric); found != past.values.end()) {
      values.push_back(found->second);
    }
  }
  return values.empty() ? std::nullopt : std::optional{median(values)};
}

record const* conflicting_recipe(std::span<record const> history, cohort const& subject) {
  auto const found = std::find_if(history.rbegin(), history.rend(), [&](record const& past) {
    auto const& recipe = past.cohort.recipe_fingerprint;
    bool const trusted =
        past.eligible || (past.success && past.text("run_source") == "scheduled_main");
    return trusted && past.cohort.names_same_work(subject) && !recipe.empty() &&
           recipe != subject.recipe_fingerprint;
  });
  return found == history.rend() ? nullptr : &*found;
}

}  // namespace perflane
