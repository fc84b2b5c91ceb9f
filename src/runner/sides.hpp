#pragma once

// What `perflane ab` can be given as BASE or HEAD.

#include <functional>
#include <optional>
#include <vector>

#include "runner/pairing.hpp"
#include "runner/runner.hpp"

namespace perflane {

/// The benchmarks of a build or an installed tree, of a checkout (which is built first), or of a
/// Google Benchmark program. `configs` replaces a build's own. Throws input_error for anything
/// else. The runner must outlive the contestants.
[[nodiscard]] std::vector<contestant> contestants_of(
    fs::path const& side, std::optional<fs::path> const& configs, runner& machine_runner,
    std::function<void(std::string const&)> const& notify);

}  // namespace perflane
