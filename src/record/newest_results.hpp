#pragma once

#include <map>
#include <optional>
#include <vector>

#include "record/readings.hpp"

namespace perflane {

/// Picks the record that stands for each benchmark on each kind of hardware. A `Handle` is whatever
/// leads the caller to a record.
template <typename Handle>
class newest_results {
 public:
  /// Takes the records oldest first.
  void add(record_summary const& run, Handle const& handle) {
    auto& kept = newest_[benchmark_on_hardware{run}];
    if (!run.is_soak) {
      kept.run_succeeded = is_success(run.status);
      kept.run = kept.verdict = handle;
      if (run.commit != kept.fullest.commit || !only_repeats(run, kept.fullest)) {
        kept.figures = handle;
        kept.fullest = run;
      }
    } else if (kept.run) {
      kept.verdict = kept.run_succeeded && !is_success(run.status) ? handle : *kept.run;
    } else {
      kept.figures = kept.verdict = handle;
    }
  }

  /// The newest runs in order of id, less those that only repeat a fuller run of their commit. A
  /// soak has no figures to pass on, so it counts only where there is no run.
  [[nodiscard]] std::vector<Handle> for_figures() const { return all(&choice::figures); }

  /// The newest runs, or a later soak where only that failed. A steady soak says nothing of a
  /// regression, so it must not hide one.
  [[nodiscard]] std::vector<Handle> for_verdicts() const { return all(&choice::verdict); }

 private:
  struct choice {
    Handle verdict;
    Handle figures;
    record_summary fullest;     ///< Of the run in `figures`.
    std::optional<Handle> run;  ///< The newest that is no soak.
    bool run_succeeded = false;
  };

  [[nodiscard]] std::vector<Handle> all(Handle choice::*member) const {
    std::vector<Handle> picked;
    picked.reserve(newest_.size());
    for (auto const& [key, kept] : newest_) {
      picked.push_back(kept.*member);
    }
    return picked;
  }

  std::map<benchmark_on_hardware, choice> newest_;
};

}  // namespace perflane
