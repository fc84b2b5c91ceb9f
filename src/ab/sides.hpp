#pragma once

// What `perflane ab` can be given as BASE or HEAD.

#include <optional>
#include <vector>

#include "ab/checkout.hpp"
#include "ab/pairing.hpp"

namespace perflane {

struct ab_side {
  checkout code;  ///< For a build or a program, just its path.
  std::vector<ab_case> cases;
};

struct ab_sides {
  ab_side base;
  ab_side head;
};

/// The benchmarks of both sides. Each side is a build or an installed tree, a checkout or a git
/// revision (which are built first) or a Google Benchmark program; or both hold commands
/// (commands.hpp). `configs` replaces a build's own. Throws input_error for anything else. The
/// runner must outlive the cases.
[[nodiscard]] ab_sides sides_of(std::string const& base, std::string const& head,
                                std::optional<fs::path> const& configs, runner& machine_runner,
                                notifier const& notify);

}  // namespace perflane
