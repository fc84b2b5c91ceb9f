#include "store/current.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <system_error>

namespace perflane {
namespace {

/// Only a record that counts has a sequence, so the clocks must place any other.
bool ends(record_summary const& retirement, record_summary const& run) {
  return retirement.action.covers(run.lane) &&
         (run.sequence == 0 ? run.time <= retirement.time : run.rank() < retirement.rank());
}

}  // namespace

std::vector<standing_baseline> baselines_if_readable(store const& records,
                                                     std::optional<std::string> const& config_id) {
  try {
    return records.baselines(config_id);
  } catch (std::system_error const&) {
    return {};
  }
}

std::set<std::string> gaps_if_readable(store const& records) {
  try {
    return records.gaps();
  } catch (std::system_error const&) {
    return {};
  }
}

std::vector<record> load_each(store const& records, std::span<record_summary const> listed) {
  std::vector<record> loaded;
  for (auto const& run : listed) {
    if (auto whole = records.load(run)) {
      loaded.push_back(std::move(*whole));
    }
  }
  return loaded;
}

void for_each_unretired(store const& records, store::visitor const& visit) {
  records.fetch_all_packs();
  std::multimap<std::string, record_summary> retirements;  // by work
  records.for_each_file([&](record_summary const& listed) {
    if (listed.action.kind == action_kind::retire) {
      retirements.emplace(listed.cohort.work_key(), listed);
    }
  });
  if (retirements.empty()) {
    records.for_each(visit);
    return;
  }
  records.for_each([&](record_summary const& run) {
    auto const [first, last] = retirements.equal_range(run.cohort.work_key());
    if (std::none_of(first, last, [&](auto const& entry) { return ends(entry.second, run); })) {
      visit(run);
    }
  });
}

}  // namespace perflane
