#pragma once

// `perflane ab` on two checkouts of any project, for the configs that are commands.

#include <cstdint>
#include <optional>
#include <vector>

#include "runner/suite.hpp"

namespace perflane {

struct checkout_commands {
  std::vector<benchmark> base;
  std::vector<benchmark> head;
};

/// What to do about configs that are not commands.
enum class worker_configs : std::uint8_t { give_up, leave_out };

/// Each side has its own copy of `configs`, by default configs/, if that is a folder of either.
/// Configs from anywhere else serve both, and start at each side's top.
///
/// Nothing if a side is no folder or is a build, or if it gives up. Throws
/// input_error for a bad config, and for one that would run the very same thing on both sides.
[[nodiscard]] std::optional<checkout_commands> commands_of_checkouts(
    fs::path const& base, fs::path const& head, std::optional<fs::path> const& configs,
    worker_configs others = worker_configs::give_up);

}  // namespace perflane
