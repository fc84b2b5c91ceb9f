#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gate/history.hpp"

namespace perflane {

enum class baseline_change {
  seed,    ///< A cohort's first baseline.
  accept,  ///< An intended shift. Older records stop counting at once.
};

struct baseline_request {
  baseline_change change = baseline_change::seed;
  std::string reason;
  std::string operator_name;
  instant time;
};

/// What was wrong with the machine during a run; empty if nothing was.
[[nodiscard]] std::string machine_evidence_in(record const& run);

/// In words, the first gated metric that lies further from the runs' median, either way, than 5%
/// or its warning limit, whichever is larger.
[[nodiscard]] std::optional<std::string> disagreement(std::span<record const> runs);

/// The index of the run whose gated metrics lie furthest from the runs' median, for their limits.
[[nodiscard]] std::size_t most_stray(std::span<record const> runs);

/// The eligible records that make `runs` the baselines of their cohorts, as a batch for each. If
/// any run is unfit for that, throws input_error with the cause.
[[nodiscard]] std::vector<std::vector<record>> make_batches(
    std::span<record const> runs, std::function<history(identity const&)> const& history_of,
    baseline_request const& request);

}  // namespace perflane
