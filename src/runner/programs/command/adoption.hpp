#pragma once

#include "formats/results.hpp"

namespace perflane {

/// Makes a result that a program wrote a result of this run. `identity` and `limits` are the
/// config's on this machine. The result keeps its own work, hardware and software, each where it
/// states them, and its own limits where the config has none.
[[nodiscard]] saved_result adopted(saved_result result, json const& identity, policy const& limits);

}  // namespace perflane
