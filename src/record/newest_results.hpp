#pragma once

// The record that stands for each benchmark on each kind of hardware. Records are added oldest
// first, and given back in order of id.

#include <map>
#include <optional>
#include <vector>

#include "record/readings.hpp"

namespace perflane {

/// The newest runs, or a later soak where only that failed. A steady soak says nothing of a
/// regression, so it must not hide one. A `Handle` is whatever leads the caller to a record.
template <typename Handle>
class newest_verdicts {
 public:
  void add(record_summary const& run, Handle const& handle) {
    auto& kept = newest_[benchmark_on_hardware{run}];
    kept.soak.reset();
    if (!run.is_soak) {
      kept.run = handle;
      kept.run_succeeded = is_success(run.status);
    } else if (!kept.run || (kept.run_succeeded && !is_success(run.status))) {
      kept.soak = handle;
    }
  }

  [[nodiscard]] std::vector<Handle> all() const {
    std::vector<Handle> picked;
    picked.reserve(newest_.size());
    for (auto const& [key, kept] : newest_) {
      picked.push_back(kept.soak ? *kept.soak : kept.run.value());
    }
    return picked;
  }

 private:
  struct choice {
    std::optional<Handle> run;   ///< The newest that is no soak.
    std::optional<Handle> soak;  ///< Set where it stands in the run's place.
    bool run_succeeded = false;
  };

  std::map<benchmark_on_hardware, choice> newest_;
};

/// The newest runs, less those that only repeat a fuller run of their commit. A soak has no figures
/// to pass on, so it counts only where there is no run.
class newest_figures {
 public:
  void add(record_summary const& run) {
    auto const [place, is_first] = newest_.try_emplace(benchmark_on_hardware{run}, run);
    auto& kept = place->second;
    if (!is_first &&
        (run.is_soak ? kept.is_soak : run.commit != kept.commit || !only_repeats(run, kept))) {
      kept = run;
    }
  }

  [[nodiscard]] std::vector<record_summary> all() const {
    std::vector<record_summary> picked;
    picked.reserve(newest_.size());
    for (auto const& [key, kept] : newest_) {
      picked.push_back(kept);
    }
    return picked;
  }

 private:
  std::map<benchmark_on_hardware, record_summary> newest_;
};

}  // namespace perflane
