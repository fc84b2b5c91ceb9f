#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "machine/lanes.hpp"
#include "record/newest_results.hpp"
#include "record/summary.hpp"

namespace perflane {

/// The `ending` of a soak that has none yet. Its record holds its latest run, and is never stored.
inline constexpr char const* soak_is_running = "running";

/// How much a record says of main, the least first.
enum class standing { pull_request, other, main };

[[nodiscard]] inline standing standing_of(record_summary const& run) {
  if (run.is_pull_request()) {
    return standing::pull_request;
  }
  return run.run_source == "scheduled_main" || run.is_anchor ? standing::main : standing::other;
}

/// As newest_verdicts, but no record takes the place of one that says more of main.
template <typename Handle>
class monitored_results {
 public:
  /// Takes the records oldest first.
  void add(record_summary const& run, Handle const& handle) {
    std::pair const key{run.benchmark_id, run.hardware()};
    auto const its_standing = standing_of(run);
    if (auto& least = least_standing_[key]; its_standing >= least) {
      // A seed does not show that anything is scheduled, so runs at a desk may follow it.
      least = std::max(least, run.is_anchor ? standing::other : its_standing);
      newest_.add(run, handle);
    }
    if (run.is_soak && its_standing != standing::pull_request) {
      soaks_.insert_or_assign(key, handle);
    }
  }

  [[nodiscard]] std::vector<Handle> verdicts() const { return newest_.all(); }

  /// The newest soaks that are no pull request's. One that was started by hand counts too.
  [[nodiscard]] std::vector<Handle> soaks() const {
    std::vector<Handle> all;
    all.reserve(soaks_.size());
    for (auto const& [key, handle] : soaks_) {
      all.push_back(handle);
    }
    return all;
  }

 private:
  newest_verdicts<Handle> newest_;
  std::map<std::pair<std::string, std::string>, standing> least_standing_;
  std::map<std::pair<std::string, std::string>, Handle> soaks_;
};

/// Prometheus's text format, for those of the records that monitored_results picks, and for the
/// soaks among them that are running.
[[nodiscard]] std::string prometheus_text(std::span<record const> records, lane_table const& lanes);

}  // namespace perflane
