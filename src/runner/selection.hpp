#pragma once

#include <optional>
#include <string>

#include "runner/outcome.hpp"
#include "runner/suite.hpp"

namespace perflane {

/// `PERFLANE_TIER`; `pr` when it is not set.
[[nodiscard]] tier chosen_tier();

// Each gives the reason to skip a benchmark, or nothing. They are apart because they cost more in
// turn: a config alone, then a probe of the machine, then its lock, without which another
// benchmark's memory would count against this one.
[[nodiscard]] std::optional<std::string> skip_for_tier(config const& file, tier highest);
/// A GPU that is present but unusable is no reason to skip: the benchmark fails.
[[nodiscard]] std::optional<std::string> skip_for_machine(benchmark const& item,
                                                          machine const& target);
[[nodiscard]] std::optional<std::string> skip_for_memory(benchmark const& item,
                                                         machine const& target);

/// All three, the most lasting reason first.
[[nodiscard]] std::optional<std::string> skip_reason(benchmark const& item, machine const& target,
                                                     tier highest);

/// Its outcome before the lock is taken, with the reason of either of the first two.
[[nodiscard]] outcome outcome_so_far(benchmark const& item, machine const& target, tier highest);

}  // namespace perflane
