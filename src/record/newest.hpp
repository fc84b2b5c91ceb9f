#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "record/summary.hpp"

namespace perflane {

/// Picks what stands for each benchmark on each kind of hardware. A `Handle` leads to a record.
template <typename Handle>
class newest_results {
 public:
  /// Oldest first.
  void add(record_summary const& summary, Handle handle) {
    auto& kept = newest_[{summary.benchmark_id, summary.hardware()}];
    entry added{std::move(handle), is_success(summary.verdict())};
    if (summary.is_soak) {
      kept.later_soak = std::move(added);
    } else {
      kept = {.run = std::move(added)};
    }
  }

  /// In order of id. A soak has no figures to pass on, so it counts only where there is no run.
  [[nodiscard]] std::vector<Handle> for_figures() const {
    return pick([](entry const& /*run*/, entry const& /*soak*/) { return false; });
  }

  /// A steady soak says nothing of a regression, so it must not hide one.
  [[nodiscard]] std::vector<Handle> for_verdicts() const {
    return pick(
        [](entry const& run, entry const& soak) { return run.succeeded && !soak.succeeded; });
  }

 private:
  struct entry {
    Handle handle;
    bool succeeded = false;
  };

  struct candidates {
    std::optional<entry> run;
    std::optional<entry> later_soak;
  };

  [[nodiscard]] std::vector<Handle> pick(bool (*soak_wins)(entry const&, entry const&)) const {
    std::vector<Handle> picked;
    for (auto const& [key, kept] : newest_) {
      auto const& [run, soak] = kept;
      picked.push_back((!run || (soak && soak_wins(*run, *soak)) ? soak : run)->handle);
    }
    return picked;
  }

  std::map<std::pair<std::string, std::string>, candidates> newest_;
};

}  // namespace perflane
