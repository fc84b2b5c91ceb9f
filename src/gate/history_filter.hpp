#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gate/baseline.hpp"
#include "record/summary.hpp"

namespace perflane {

/// Picks, from a history of any length, the few dozen records that give the same verdict as all of
/// it: the subject's baseline, that of the software before, and a recipe that conflicts.
class history_filter {
 public:
  explicit history_filter(cohort subject);

  /// Takes the trusted records of the same work, oldest first.
  void add(record_summary const& past);

  /// The files of the records that were picked, oldest first.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  using candidate = std::pair<std::size_t, std::string>;  // its place in the history, its file

  cohort subject_;
  std::size_t count_ = 0;
  std::map<std::string, baseline_runs<candidate>> by_software_;
  std::optional<std::string> previous_software_;
  std::optional<candidate> other_recipe_;
};

}  // namespace perflane
