#pragma once

// A verdict's reason makes sense alone. A report takes it apart, to give each next step once.

#include <string>
#include <string_view>

#include "record/verdict.hpp"

namespace perflane {

/// Words the reason of a verdict that has its status. `finding` has no full stop of its own.
void give_reason(verdict& judged, std::string finding, std::string_view next_step);

/// A failure's reason without its next step, and without the slowdown that it could have caught.
[[nodiscard]] std::string facts_of(verdict const& judged);

}  // namespace perflane
