#include "gate/history_filter.hpp"

#include <utility>

namespace perflane {

history_filter::history_filter(cohort subject) : subject_{std::move(subject)} {}

void history_filter::add(record_summary const& past) {
  auto const& ids = past.cohort;
  candidate const run{count_++, past.file};
  if (ids.recipe_fingerprint != subject_.recipe_fingerprint) {
    if (!ids.recipe_fingerprint.empty()) {
      other_recipe_ = run;
    }
  } else if (past.eligible && ids.hardware_profile_id == subject_.hardware_profile_id) {
    by_software_[ids.software_profile_id].add(run, past.machine_id, past.is_anchor,
                                              past.restarts_baseline);
    if (ids.software_profile_id != subject_.software_profile_id) {
      previous_software_ = ids.software_profile_id;
    }
  }
}

std::vector<std::string> history_filter::files() const {
  std::map<std::size_t, std::string> chosen;
  for (auto const& [software, runs] : by_software_) {
    if (software == subject_.software_profile_id || software == previous_software_) {
      chosen.insert(runs.recent.begin(), runs.recent.end());
      chosen.insert(runs.anchors.begin(), runs.anchors.end());
      for (auto const& [machine_id, first] : runs.arrivals) {
        chosen.insert(first);
      }
    }
  }
  if (other_recipe_) {
    chosen.insert(*other_recipe_);
  }
  std::vector<std::string> in_order;
  in_order.reserve(chosen.size());
  for (auto& [position, file] : chosen) {
    in_order.push_back(std::move(file));
  }
  return in_order;
}

}  // namespace perflane
