#pragma once

// What `perflane ab` can be given as BASE or HEAD.

#include <functional>
#include <optional>
#include <vector>

#include "ab/pairing.hpp"
#include "runner/runner.hpp"

namespace perflane {

struct contest {
  std::vector<contestant> base;
  std::vector<contestant> head;
};

/// Each side is a build or an installed tree, a checkout (which is built first) or a Google
/// Benchmark program; or both are checkouts with commands (command/checkouts.hpp). `configs`
/// replaces a build's own. Throws input_error for anything else. The runner must outlive the
/// contestants.
[[nodiscard]] contest contest_of(fs::path const& base, fs::path const& head,
                                 std::optional<fs::path> const& configs, runner& machine_runner,
                                 std::function<void(std::string const&)> const& notify);

}  // namespace perflane
