#pragma once

// The part of a store that holds now, as against its whole history.

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "store/store.hpp"

namespace perflane {

/// The baselines in force, or none if the store cannot be reached. It is for callers that go on to
/// judge results, since each verdict then says that the store cannot be used.
[[nodiscard]] std::vector<standing_baseline> baselines_if_readable(
    store const& records, std::optional<std::string> const& config_id = {});
/// Likewise, for store::gaps.
[[nodiscard]] std::set<std::string> gaps_if_readable(store const& records);

/// As store::load, for each summary. A record that cannot be opened is left out.
[[nodiscard]] std::vector<record> load_each(store const& records,
                                            std::span<record_summary const> listed);

/// As store::for_each on the whole history, without the runs that came before their benchmark was
/// retired in their lane.
void for_each_unretired(store const& records, store::visitor const& visit);

}  // namespace perflane
