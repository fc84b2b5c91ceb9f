#pragma once

// Lets a loop deep in the work say how far it is, to whatever shows a command's progress.

#include <cstddef>
#include <functional>
#include <string_view>

namespace perflane {

/// One of the repeated steps that a benchmark takes, which may end before the last.
struct work_step {
  std::string_view noun;  ///< Such as "pair".
  std::size_t done = 0;   ///< The first step is not announced, so this counts from 1.
  std::size_t most = 0;
};

/// Empty while no progress is shown.
inline std::function<void(work_step const&)>& step_listener() {
  static std::function<void(work_step const&)> listener;
  return listener;
}

inline void start_step(work_step const& step) {
  if (step_listener()) {
    step_listener()(step);
  }
}

}  // namespace perflane
