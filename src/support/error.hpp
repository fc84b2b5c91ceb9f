#pragma once

#include <stdexcept>

namespace perflane {

enum class exit_status {
  passed = 0,
  gate_failed = 1,
  bad_input = 2,
  machine_unfit = 3,
  skipped = 77,  ///< Test programs only.
};

/// Something the user wrote is wrong. The message names where, and how to mend it.
class input_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The status of a run with several results. A definite failure outranks "try again".
[[nodiscard]] constexpr exit_status worse(exit_status left, exit_status right) {
  for (auto const status :
       {exit_status::bad_input, exit_status::gate_failed, exit_status::machine_unfit}) {
    if (left == status || right == status) {
      return status;
    }
  }
  return exit_status::passed;
}

}  // namespace perflane
