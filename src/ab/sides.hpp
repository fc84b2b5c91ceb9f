#pragma once

// What `perflane ab` can be given as BASE or HEAD.

#include <optional>
#include <vector>

#include "ab/pairing.hpp"
#include "runner/runner.hpp"

namespace perflane {

struct ab_sides {
  std::vector<ab_case> base;
  std::vector<ab_case> head;
};

/// The benchmarks of both sides. Each side is a build or an installed tree, a checkout (which is
/// built first) or a Google Benchmark program; or both are checkouts with commands (checkouts.hpp).
/// `configs` replaces a build's own. Throws input_error for anything else. The runner must outlive
/// the cases.
[[nodiscard]] ab_sides sides_of(fs::path const& base, fs::path const& head,
                                std::optional<fs::path> const& configs, runner& machine_runner,
                                notifier const& notify);

}  // namespace perflane
