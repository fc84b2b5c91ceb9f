#pragma once

#include <cstdlib>
#include <string>

#include "support/text.hpp"

namespace perflane {

/// The variable's value without surrounding blanks. Unset reads as empty, since CI systems often
/// cannot leave a variable out.
[[nodiscard]] inline std::string environment(char const* name) {
  char const* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): never set here.
  return value == nullptr ? std::string{} : trimmed(value);
}

}  // namespace perflane
