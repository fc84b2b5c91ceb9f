#pragma once

#include <optional>
#include <string>

namespace perflane::soak {

/// Seconds from "90", "90s", "30m", "8h" or "2d"; nothing for anything else, or for no time at all.
[[nodiscard]] std::optional<double> parse_duration(std::string const& text);

}  // namespace perflane::soak
