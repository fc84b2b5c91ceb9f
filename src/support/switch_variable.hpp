#pragma once

#include <optional>

#include <fmt/format.h>

#include "support/environment.hpp"
#include "support/error.hpp"

namespace perflane {

/// A variable that turns something on or off; nothing if it is empty. Throws input_error if it is
/// neither.
[[nodiscard]] inline std::optional<bool> switch_variable(char const* name) {
  auto const value = environment(name);
  if (!value.empty() && !parse_switch(value)) {
    throw input_error{fmt::format("{} is \"{}\"; set it to 1 or 0", name, value)};
  }
  return parse_switch(value);
}

}  // namespace perflane
