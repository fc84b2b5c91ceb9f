#pragma once

// What a change's page needs of a run beyond its columns: the reason, the pair and the causes.

#include <cstddef>
#include <deque>
#include <map>

#include "dashboard/series.hpp"
#include "store/store.hpp"

namespace perflane::dashboard {

/// Opens the records of failures, gains and pairs. The latest of them are kept in full. Of the
/// older ones only regressions and gains are kept, with their largest cause and no reason.
class outcome_collection {
 public:
  outcome_collection(store const& records, std::size_t most_in_full)
      : records_{records}, most_in_full_{most_in_full} {}

  /// Takes the runs of all series, oldest first.
  void add(series_key const& key, series::bookmark const& run);

  /// The `outcomes` of each series that has any, as web/types.js describes them.
  [[nodiscard]] std::map<series_key, json::array_t> finish() &&;

 private:
  enum class extent { brief, full };
  struct waiting_run {
    series_key key;
    series::bookmark run;
  };

  void open(waiting_run const& waiting, extent kept);

  store const& records_;
  std::size_t most_in_full_;
  std::deque<waiting_run> latest_;
  std::map<series_key, json::array_t> opened_;
};

}  // namespace perflane::dashboard
